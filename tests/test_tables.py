import numpy as np
import pandas as pd
import pytest

from mtmk_verify import tables
from mtmk_verify.errors import InputError

X = np.random.default_rng(0).uniform(-1, 1, (40, 3)).round(4)
TITLE = "Measured on 3 May, 2024; room 2\n\n"


def saved(text, tmp_path):
    (path := tmp_path / "x.csv").write_bytes(text.encode())
    return path


def r_table(frame):
    return frame.set_axis(range(1, 41)).to_csv(sep=" ", index_label=False)


WRITERS = {
    "pandas": lambda f: f.to_csv(),
    "no index": lambda f: f.to_csv(index=False),
    "bare": lambda f: f.to_csv(index=False, header=False),
    "numbered": lambda f: pd.DataFrame(f.to_numpy()).to_csv(index=False),
    "numbered, with index": lambda f: pd.DataFrame(f.to_numpy()).to_csv(),
    "saved twice": lambda f: f.rename_axis("Unnamed: 0").to_csv(),
    "named index": lambda f: f.rename_axis("id").to_csv(),
    "write.csv2": lambda f: f.set_axis(map(str, range(1, 41))).to_csv(sep=";", decimal=",", quoting=2),
    "write.table": r_table,
    "German Excel": lambda f: "\ufeff" + f.to_csv(sep=";", decimal=",", index=False, lineterminator="\r\n"),
    "bare decimal commas": lambda f: f.to_csv(sep=";", decimal=",", index=False, header=False),
    "quoted decimal commas": lambda f: f.to_csv(decimal=",", index=False),
    "title": lambda f: TITLE + f.to_csv(index=False),
    "padded title": lambda f: "Sample,,\n,,\n" + f.to_csv(index=False) + "," * (f.shape[1] - 1),
    "title and no header": lambda f: "My sample\n" + f.to_csv(index=False, header=False),
    "tabs": lambda f: f.to_csv(sep="\t", index=False),
    "aligned": lambda f: f.to_string(index=False),
    "savetxt": lambda f: "# " + f.to_csv(sep=" ", index=False, float_format="%.18e"),
    "trailing commas": lambda f: f.to_csv(index=False, lineterminator=",\n"),
    "spaces after commas": lambda f: f.to_csv(index=False).replace(",", ", "),
    "typeset minus": lambda f: f.to_csv(index=False).replace("-", "−"),
}


@pytest.mark.parametrize("width", [1, 2, 3])
@pytest.mark.parametrize("writer", WRITERS)
def test_every_way_of_saving_gives_the_same_numbers(writer, width, tmp_path):
    frame = pd.DataFrame(X[:, :width], columns=list("abc"[:width]))
    table = tables.read_numbers(saved(WRITERS[writer](frame), tmp_path))
    assert table.shape == frame.shape and np.allclose(table, frame, rtol=1e-15, atol=0)
    if not any(word in writer for word in ("bare", "numbered", "no header")):
        assert list(table) == list(frame)


@pytest.mark.parametrize(
    "text",
    [
        "method,n,error\nridge,1024,0.5\nmy lasso,2048,0.25\n",
        'method,n,error\nridge,"1,024",0.5\n\n"my lasso","2,048",2.5e-1\n',
        "Errors\nmethod;n;error\nridge;1.024;0,5\nmy lasso;2.048;0,25\n",
        '"","method","n","error"\n"1","ridge",1024,0.5\n"2","my lasso",2048,0.25\n',
    ],
)
def test_columns_of_text_stand_beside_numbers(text, tmp_path):
    table = tables.read_table(saved(text, tmp_path))
    assert list(table) == ["method", "n", "error"] and list(table["method"]) == ["ridge", "my lasso"]
    assert tables.numbers(table, "x", ["n", "error"]).tolist() == [[1024, 0.5], [2048, 0.25]]
    with pytest.raises(InputError, match="Did you mean 'error'"):
        tables.numbers(table, "x", ["eror"])


@pytest.mark.parametrize(
    ("text", "values"),
    [("0\n0.25\n0.5\n", [[0], [0.25], [0.5]]), ("a,b\n0,637\n1,5\n", [[0, 637], [1, 5]])],
)
def test_data_is_not_taken_for_a_header_or_a_decimal(text, values, tmp_path):
    assert tables.read_numbers(saved(text, tmp_path)).to_numpy().tolist() == values


def test_other_encodings_are_read_or_named(tmp_path):
    (path := tmp_path / "x.csv").write_text(text := "Größe;n\n0,5;3\n1,5;4\n", "cp1252")
    assert tables.read_numbers(path).to_numpy().tolist() == [[0.5, 3], [1.5, 4]]
    path.write_text(text, "utf-16")
    with pytest.raises(InputError, match="not UTF-8"):
        tables.read_table(path)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "fewer than two rows"),
        ("a,b\nc,d\n", "no column of numbers"),
        ("0,637\n0,27\n", "one number with a decimal comma, or two"),
        ('x\n"1,234"\n"2,500"\n', "decimals or thousands"),
        ("a;b\n0,5;1\n0.5;2\n", "mixes decimal marks"),
        ("a,b\n0.5,NA\n1.5,2\n2.5,3\n3.5,1\n", "line 2, column 'b' has no value"),
        ("\n\na,b\n0.5,1\n1.5,2\n\n2.5,two\n3.5,1\n4.5,1", "line 7, column 'b' holds 'two'"),
        ("oops,1\n1.5,2\n2.5,3\n", "line 1, column '0' holds 'oops'"),
        ("a,b\n0.5,1\n1.5\n2.5,3\n3.5,1\n", "line 3"),
        ("a,b\n" + "0.5,1\n" * 300 + "0.5,1,2\n", "line 302"),
        ("a,a\n0.5,1\n1.5,2\n", "two columns are named 'a'"),
        ("a,b\n0.5,1,2\n1.5,2,3\n", "header names 2 columns"),
        ("a\n1 000\n2 500\n", "header names 1 column"),
        ("2001,2002\n" + "0.5,1.5\n" * 9, "header of numbers"),
        ("".join(f"{i},0.5\n" for i in range(9)), "counts the rows"),
    ],
)
def test_a_doubtful_file_gets_a_message(text, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        tables.read_numbers(saved(text, tmp_path))
