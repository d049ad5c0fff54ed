import pytest

from symcorr.table import labels


@pytest.mark.parametrize(
    ("test", "named", "others"),
    [
        (labels.names_site, "Site ID|test_station|Ref.|CML No|试验站", "site pH|line pressure"),
        (labels.names_place, "Site ID|CML", "location|study|composite"),
        (labels.names_label, "No.|#|Weld ID|Remarks|Unnamed: 0", "NO2|No. of cycles"),
        (labels.names_things, "Steel grade|coating|site", "steel thickness"),
        (labels.names_specimen_size, "Initial mass (g)|surface_area", "mass loss|area ratio"),
    ],
)
def test_what_a_header_names(test, named, others):
    assert list(filter(test, f"{named}|{others}".split("|"))) == named.split("|")
