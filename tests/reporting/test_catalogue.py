from symcorr.corrosion.laws import find_law
from symcorr.reporting.catalogue import entry


def test_an_entry_gives_units_ranges_constants_and_categories():
    shown = entry(find_law("iso9223_steel"))
    for part in ("temperature in °C, -17.1 to 28.7", "a1 = 1.77", "C3 up to 50", "µm/y"):
        assert part in shown
