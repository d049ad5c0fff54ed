import numpy as np
import pandas as pd
import pytest

from symcorr.table.columns import Column
from symcorr.table.problem import understand
from symcorr.table.results import is_result

INPUTS = ["T", "RH", "SO2", "Cl", "t"]


@pytest.mark.parametrize(
    "header",
    [
        *("rate", "loss (mils)", "Weight loss (g)", "log_loss", "loss_std", "remaining life"),
        *("Remaining wall thickness", "Corrosivity category", "ln(corrosion rate)"),
        *("Inhibition efficiency (%)", "Weight change (g)"),
    ],
)
def test_a_column_that_gives_the_answer_away_is_left_out_unless_named(steel, header):
    steel[header] = np.arange(len(steel)) + 0.5
    problem = understand(steel, "loss")
    assert list(problem.X) == INPUTS
    assert f"{header!r}: would give 'loss' away" in " ".join(problem.notes)
    assert header in understand(steel, "loss", keep=[header]).X


def test_correlation_alone_leaves_nothing_out(steel):
    assert "dose" in understand(steel.assign(dose=2 * steel.loss)).X


@pytest.mark.parametrize("header", ["IE (%)", "%IE", "η (%)", "Inh. eff. (%)", "θ", "W2 (g)"])
def test_a_laboratorys_other_results_are_no_inputs(steel, header):
    table = steel.assign(**{header: steel["loss"] / steel["loss"].max()})
    assert header not in understand(table).X


@pytest.mark.parametrize(
    "header",
    ["% Protection", "Inhibition (%)", "% Efficiency", "CI efficiency %", "Percent protection"],
)
def test_an_inhibitors_protection_and_the_loss_give_each_other_away(steel, header):
    table = steel.assign(**{header: 100 - 100 * steel["loss"] / steel["loss"].max()})
    assert header not in understand(table).X
    assert "loss" not in understand(table, header).X


@pytest.mark.parametrize("header", ["η (mV)", "eta", "θ", "% Inh.", "Protection (mV)"])
def test_an_overpotential_or_an_angle_is_an_input(steel, header):
    assert header in understand(steel.assign(**{header: steel.index % 7 * 10.0})).X


@pytest.mark.parametrize(
    "header",
    ["number of pits", "PitCount", "npits", "Localised attack depth", "点蚀数", "蚀坑密度"],
)
def test_a_measure_of_the_pits_is_known_only_afterwards(header):
    assert is_result(Column(header))


@pytest.mark.parametrize(
    "header",
    ["pitch", "precipitation", "Critical pitting temperature", "localised flow", "耐点蚀当量"],
)
def test_a_condition_or_a_property_of_the_steel_is_known_before(header):
    assert not is_result(Column(header))


def inputs_beside(target, headers):
    """Which of these columns, all of the target's size and unrelated to it, are inputs."""
    names = [target, "T", *headers]
    table = pd.DataFrame(np.random.default_rng(0).uniform(1, 2, (20, len(names))), columns=names)
    return list(understand(table, target).X)[1:]


@pytest.mark.parametrize(
    ("target", "headers"),
    [
        ("CR (mpy)", "Wt after (g)|Delta W (mg)|ΔW|∆m (g)|C/θ|Fe2+ final (ppm)|H2 evolved (mL)"),
        ("CR (mpy)", "RL (yrs)|Tmeas (mm)|Residual (mm)|Attack depth/µm|Pit density|Rating"),
        ("icorr (µA/cm²)", "Rp (kΩ·cm²)|Rct (ohm cm2)|Polarisation resistance"),
        ("Max depth (mils)", "Depth (%WT)|Mean depth (mils)|RWT (in)|ERF|Burst pressure (psi)"),
        ("Weight gain (mg/cm2)", "kp (mg2/cm4/h)|Oxide thickness (µm)|Weight gain² (mg²/cm⁴)"),
        ("Corrosion rate (mm/y)", "SD|RSD %|± error|95% CI|Min|Max|Coupon 1|CR2"),
        ("CR (mm/y)", "H2 volume (mL)|ER probe reading|Zn released (g/m2)|Rp|Surface coverage"),
        ("dmax", "Pits in salt water|Chloride pitting|Equivalent defect depth|Rp (ohm cm2)"),
        ("CR (mm/y)", "Corrosivity of water|Inhibition efficiency, EIS method|H2 volume evolved"),
        ("Scribe creep (mm)", "Rust grade|Red rust (%)"),
        ("Carbonation depth (mm)", "K (mm/√year)"),
    ],
)
def test_what_each_field_records_beside_its_result_is_left_out(target, headers):
    assert inputs_beside(target, headers.split("|")) == []


@pytest.mark.parametrize(
    ("target", "headers"),
    [
        ("loss (µm)", "Coating mass (g/m2)|Inhibitor (g)|CI (ppm)|Angle of attack|Rp (µm)|x1|3"),
        ("loss (µm)", "Oxide thickness (µm)|Initial rust grade|RL (m)|Measured depth (m)|Max RH"),
        ("Zinc corrosion rate", "Zinc (%)|Sd (mg/m2/d)|Loss on ignition (%)|Wt before (g)"),
        ("Pit depth (mm)", "Depth (m)|Crevice gap (mm)|Pitting index"),
        ("icorr (µA/cm²)", "Carbonation depth (mm)|Crack width (mm)"),
        ("Burst pressure (psi)", "Pit depth (mm)|Wall loss (%)"),
        ("CR (mm/y)", "H2 vol (%)|H2 volume fraction|pH probe reading|Inhibitor consumed (kg)"),
        ("CR (mm/y)", "Cr6+|Cr min (%)|Kp (m/s)|δm (µm)|Contact θ|Fouling surface coverage (%)"),
        ("CR (mm/y)", "Salt after blasting (mg/m2)|Creepage distance (mm)|Weld undercut (mm)"),
        ("rcorr (µm/y)", "Pd|Sd"),
        ("dmax", "Rp|Pit water pH|Pitting inhibitor (ppm)|Distance from pit (m)"),
        ("dmax", "Initial pit depth (mm)|Pit size before test|Pitting test method"),
        ("Weight gain (mg/cm2)", "Oxide (wt%)|Scale (mg/L)"),
        ("Carbonation depth (mm)", "Sorptivity (mm/h^0.5)|S (mm/√min)"),
    ],
)
def test_conditions_that_sound_like_results_are_inputs(target, headers):
    assert inputs_beside(target, headers.split("|")) == headers.split("|")


def test_minutes_are_not_the_least_of_the_replicates(steel):
    assert "min" in understand(steel.assign(min=steel.t * 5000)).X


@pytest.mark.parametrize("walls", [[9.5], [7.1, 9.5, 12.7]])
@pytest.mark.parametrize("target", ["Abtrag (µm)", "rate (mpy)"])
def test_what_is_left_of_a_wall_is_known_by_adding_up(target, walls):
    rng = np.random.default_rng(0)
    wall, age, loss = rng.choice(walls, 30), rng.uniform(5, 30, 30), rng.uniform(0.2, 3, 30)
    table = pd.DataFrame(
        {
            "Soll (in)": wall / 25.4,
            "Ist (mm)": (wall - loss).round(1),
            "Cover (mm)": 60 - 10 * loss,
            "Age (y)": age,
            target: loss / age / 0.0254 if "mpy" in target else 1000 * loss,
        }
    )
    assert list(understand(table).X.columns.drop("Soll (in)", errors="ignore")) == [
        "Cover (mm)",
        "Age (y)",
    ]


@pytest.mark.parametrize(
    ("header", "values"),
    [
        ("Rating", [150, 300, 600]),
        ("Rating", ["PN16", "PN25", "PN40"]),
        ("SD", [3, 300, 9000]),
        ("Rp", [-120, 80, 340]),
    ],
)
def test_a_condition_with_a_results_name_is_known_by_its_values(steel, header, values):
    assert header in understand(steel.assign(**{header: values * 40})).X


def test_a_column_that_tracks_the_loss_makes_no_wall_of_a_thin_layer():
    depth, paint = np.random.default_rng(0).uniform(0.5, 4, (2, 30))
    table = {"Pit depth (mm)": depth, "ILI (mm)": depth.round(1), "Paint (µm)": 100 * paint}
    assert "Paint (µm)" in understand(pd.DataFrame(table)).X


def test_a_wall_adds_up_in_a_long_table_with_few_measured_rows():
    loss, cover = np.random.default_rng(0).uniform(0.5, 4, (2, 20_000))
    table = pd.DataFrame({"loss (mm)": loss, "Ist (mm)": 9 - loss, "Cover (mm)": cover})
    table.loc[20:, "loss (mm)"] = np.nan
    assert list(understand(table).X) == ["Cover (mm)"]
