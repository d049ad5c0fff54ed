import pytest

from symcorr import DataError
from symcorr.search.sparrow import Flock, sparrow_search
from symcorr.search.trials import Trials


def bowl(made, stop=None):
    def evaluate(settings):
        for x, y in settings:
            if len(made) == stop:
                raise KeyboardInterrupt
            made.append((x, y))
            yield (x - 3) ** 2 + (y + 1) ** 2

    return evaluate


def test_no_setting_is_tried_twice():
    made = []
    trials = Trials(bowl(made))
    assert list(trials([(0, 0), (3, 0), (0, 0)])) == [10, 1, 10]
    assert list(trials([(3, -1), (3, 0)])) == [0, 1]
    assert made == [(0, 0), (3, 0), (3, -1)]


def test_an_interrupted_search_resumes_and_ends_as_if_it_never_stopped(tmp_path):
    def search(trials):
        return sparrow_search(trials, [(-5, 5)] * 2, Flock(8, 12))

    whole, first, rest, file = [], [], [], tmp_path / "trials.json"
    expected = search(Trials(bowl(whole)))
    assert search(Trials(bowl(first, stop=37), file)).interrupted
    assert search(Trials(bowl(rest), file)).history == expected.history
    assert first + rest == whole


@pytest.mark.parametrize("text", ["[[[1, 2], 0.", '{"pH": 7}', "7"])
def test_another_file_is_refused_and_left_alone(tmp_path, text):
    file = tmp_path / "trials.json"
    file.write_text(text, encoding="utf-8")
    with pytest.raises(DataError, match="is not a checkpoint, or is damaged"):
        Trials(bowl([]), file)
    assert file.read_text(encoding="utf-8") == text
