import sys

import numpy as np
import pandas as pd
import pytest

from mtmk_verify.errors import InputError
from mtmk_verify.reproductions import images

DIGITS = np.tile(np.arange(10), 2)
PIXELS = np.random.default_rng(0).integers(0, 256, (20, 784))
PIXELS[:, [0, -1]] = 0
FRAME = pd.DataFrame(np.c_[DIGITS, PIXELS], columns=["label", *(f"pixel{i}" for i in range(784))])


@pytest.fixture(autouse=True)
def two_images_of_each_digit_suffice(monkeypatch):
    monkeypatch.setattr(images, "NEEDED", 2)


SAVED = {
    "keras.npz": lambda p: np.savez(p, x_train=PIXELS.reshape(-1, 28, 28), y_train=DIGITS, x_test=[0]),
    "text_labels.npz": lambda p: np.savez_compressed(p, X=PIXELS, y=DIGITS.astype(str)),
    "unnamed.npz": lambda p: np.savez(p, np.asfortranarray(PIXELS), DIGITS[:, None]),
    "one_hot.npz": lambda p: np.savez(p, images=PIXELS.reshape(-1, 1, 28, 28), labels=np.eye(10)[DIGITS]),
    "kaggle.csv": lambda p: FRAME.to_csv(p, index=False),
    "bare.csv.gz": lambda p: FRAME.to_csv(p, index=False, header=False),
    "label_last.csv": lambda p: np.savetxt(p, np.c_[PIXELS, DIGITS], delimiter=","),
    "spaces.txt": lambda p: np.savetxt(p, FRAME),
    "pandas.csv": lambda p: pd.DataFrame(FRAME.to_numpy()).to_csv(p),
    "excel.CSV": lambda p: FRAME.to_csv(p, sep=";", index=False, encoding="utf-8-sig", lineterminator="\r\n"),
    "trailing.csv": lambda p: p.write_text("MNIST" + "," * 785 + "\n" + FRAME.to_csv(lineterminator=",\n")),
    "quoted.tsv": lambda p: FRAME.to_csv(p, sep="\t", quoting=1),
}
BROKEN = {
    "missing.csv": (lambda p: None, "No such file"),
    "empty.csv": (lambda p: p.write_text(""), "fewer than two rows"),
    "binary.idx": (lambda p: p.write_bytes(bytes(range(256)) * 9), "not UTF-8"),
    "unlabelled.csv": (lambda p: np.savetxt(p, PIXELS, delimiter=","), "784 columns"),
    "error.csv": (lambda p: p.write_text(FRAME.to_csv(index=False) + "#N/A" + ",0" * 784), "line 22"),
    "few.csv": (lambda p: FRAME[:-1].to_csv(p, index=False), "1 images of the digit 9"),
    "letters.npz": (lambda p: np.savez(p, X=PIXELS, y=DIGITS + 1), "one is 10"),
    "nan.npz": (lambda p: np.savez(p, X=PIXELS * np.nan, y=DIGITS), "NaN"),
    "transposed.npz": (lambda p: np.savez(p, X=PIXELS.T, y=DIGITS), "shape"),
    "names.npz": (lambda p: np.savez(p, pictures=PIXELS), "holds the arrays pictures"),
    "pickle.npz": (lambda p: np.savez(p, X=PIXELS, y=DIGITS.astype(object)), "Object arrays"),
    "text.npz": (lambda p: p.write_text("1,2,3"), "not a zip"),
}


@pytest.mark.parametrize("name", SAVED)
def test_common_ways_of_saving_give_the_same_images(name, tmp_path):
    SAVED[name](tmp_path / name)
    pixels, digits = images.load(tmp_path / name)
    assert np.array_equal(pixels, PIXELS) and np.array_equal(digits, DIGITS)
    assert images.fingerprint(pixels, digits) == images.fingerprint(PIXELS.astype("f4"), DIGITS)


@pytest.mark.parametrize("name", BROKEN)
def test_a_bad_file_is_refused_with_the_cause(name, tmp_path):
    save, cause = BROKEN[name]
    save(tmp_path / name)
    with pytest.raises(InputError, match=cause):
        images.load(tmp_path / name)


def test_without_the_extra_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "mlxtend.data.mnist", None)
    with pytest.raises(InputError, match=r"mtmk-verify\[mnist\]"):
        images.load()
