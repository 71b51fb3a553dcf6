import pytest

import infer


def test_labels_may_be_json(tmp_path):
    file = tmp_path / "labels.json"
    file.write_text('{"1": ["n02", "shark"], "0": ["n01", "tench"]}')
    assert infer.read_labels(file) == ["tench", "shark"]


@pytest.mark.filterwarnings("error")
def test_labels_that_are_not_utf8_need_their_encoding(tmp_path):
    file = tmp_path / "labels.txt"
    file.write_bytes("a\n包\n".encode("gbk"))
    assert infer.read_labels(file, encoding="gbk") == ["a", "包"]
    with pytest.warns(UserWarning, match="labels.txt:2: .*not UTF-8"):
        assert infer.read_labels(file) == ["a", "°ü"]
