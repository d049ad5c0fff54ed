"""Laws that hold in any environment."""

from symcorr.corrosion.laws.law import Law, measure

ARRHENIUS = Law(
    name="arrhenius",
    title="Rate with temperature",
    source="Arrhenius (1889)",
    formula="A * exp(-Ea / (8.314462618 * (T + 273.15)))",
    gives=measure("corrosion_rate", ""),
    inputs={"T": measure("temperature", "°C")},
    constants={"A": 1e6, "Ea": 40_000},
    remarks="Ea is the activation energy in J/mol. It holds only while one step controls the rate.",
)

LAWS = (ARRHENIUS,)
