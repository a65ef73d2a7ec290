"""Users' files, and the command that clusters them."""

import h5py
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import io, sparse

from sclib import resources
from sclib.cli import main
from sclib.datasets.readers import read
from sclib.metrics import accuracy

X = np.random.default_rng(0).normal(size=(12, 3)).round(2)
IDS, Y = [f"s{i:02}" for i in range(12)], np.arange(12) % 3
FRAME = pd.DataFrame(X, columns=list("abc")).assign(Label=Y).set_axis(pd.Index(IDS, name="ID"))
CLEAN = FRAME.to_csv()


@pytest.fixture
def write(tmp_path):
    def saved(text, name="data.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return saved


def assert_whole(samples):
    assert_allclose(samples.X, X)
    assert list(samples.ids) == IDS
    assert accuracy(Y, samples.labels) == 1


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "  "),
        CLEAN.replace(",", " , ").replace("-", "−"),
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
        "Results, 2020,,,\n\n" + CLEAN.replace("\n", "\n,,,,\n"),
        "My results\n" + CLEAN.replace("\n", ",\n"),
        CLEAN.replace("ID,", "", 1),
        CLEAN.replace("ID", "", 1).replace("Label", "CLASS"),
        FRAME.to_csv(quoting=1),
        "# " + CLEAN.replace(",", " "),
        FRAME.assign(Label=np.array(["x", "y", "z"])[Y]).to_csv(header=False),
    ],
)
def test_tables_as_people_save_them(text, write):
    assert_whole(read(write(text, "DATA.CSV")))


def test_a_first_row_of_data_is_kept(write):
    samples = read(write(pd.DataFrame(X).to_csv(header=False, index=False)))
    assert_allclose(samples.X, X)
    assert samples.ids is samples.labels is None


@pytest.mark.parametrize(
    ("text", "message", "answers"),
    [
        (
            pd.DataFrame(X).to_csv(index=False),
            "row 1 is a header or data.*--header",
            {"header": "yes"},
        ),
        (FRAME.to_csv(header=False), "column 5 looks like labels.*--label 5", {"label": "5"}),
        (CLEAN.replace("Label", "digit"), "--keep 'digit'", {"label": "DIGIT"}),
        (pd.DataFrame(X).to_csv(header=False), "column 1 looks like ids", {"id": "1"}),
        (FRAME.assign(group=Y).to_csv(), "--drop 'group'", {"drop": ["group"]}),
        (
            pd.DataFrame(X, columns=[400, 450, 520]).to_csv(index=False),
            "--header",
            {"header": "yes"},
        ),
        (FRAME.T.to_csv(), None, {"samples": "columns"}),
    ],
)
def test_ambiguous_tables_name_the_option(text, message, answers, write):
    if message:
        with pytest.raises(ValueError, match=message):
            read(write(text))
    assert_allclose(read(write(text), **answers).X, X)


def test_a_comma_before_three_digits_is_not_guessed(write):
    path = write("a;b\n1,250;7\n2,500;900\n3,125;45\n")
    with pytest.raises(ValueError, match=r"Row 2, column 1.*--decimal"):
        read(path)
    assert read(path, decimal=",").X[0, 0] == 1.25
    assert read(path, decimal=".").X[0, 0] == 1250


def test_a_column_of_serial_numbers_is_not_a_feature(write):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.random(30), "b": rng.random(30), "who": rng.choice(10**6, 30)})
    with pytest.raises(ValueError, match="--id 'who'"):
        read(write(frame.to_csv(index=False)))


def test_a_label_beside_pixels_is_not_a_pixel(write):
    rng = np.random.default_rng(0)
    pixels = rng.integers(0, 256, (200, 30)) * (rng.random((200, 30)) < np.linspace(0, 0.6, 30))
    table = pd.DataFrame(np.column_stack([np.arange(200) % 10, pixels]))
    with pytest.raises(ValueError, match="column 1 looks like labels"):
        read(write(table.to_csv(header=False, index=False)))
    assert read(write(table.iloc[:, 1:].to_csv(header=False, index=False))).X.shape == (200, 30)


@pytest.mark.parametrize("cell", ["", "NA", "abc", "nan", "inf", "1_0", "12%"])
@pytest.mark.parametrize(("row", "header"), [(3, True), (0, True), (0, False)])
def test_a_bad_cell_is_named(cell, row, header, write):
    frame = FRAME.drop(columns="Label").astype(object)
    frame.iloc[row, 1] = cell
    with pytest.raises(ValueError, match=rf"Row {row + 1 + header}, column 3|row 1 is a header or"):
        read(write(frame.to_csv(header=header)))


def test_other_faults_are_named(write, monkeypatch):
    for text, message in [
        ("", "empty"),
        (CLEAN + "Total,1,2,3,0\n", "Row 14 is a 'Total'"),
        ("a,b\n1,2\n", "1 rows"),
        (CLEAN + "s99,1,2,3,4,5\n", "Row 14 has 6"),
    ]:
        with pytest.raises(ValueError, match=message):
            read(write(text))
    path = write(CLEAN.replace("a,b", "é,b"), encoding="cp1252")
    with pytest.raises(ValueError, match="--encoding"):
        read(path)
    assert_whole(read(path, encoding="cp1252"))
    with pytest.raises(ValueError, match="'colour'"):
        read(write(CLEAN), drop=["colour"])
    for name in ("a.xlsx", "a.mat", "a.npz", "a.npy", "a.pdf"):
        with pytest.raises(ValueError, match=name):
            read(write(CLEAN, name))
    monkeypatch.setattr(resources, "available_memory", lambda: 10**6)
    with pytest.raises(MemoryError, match=r"data\.csv.*GB"):
        read(write("x" * 10**7))


def test_workbooks(tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        FRAME.to_excel(book, sheet_name="first", startrow=2, startcol=1)
        book.sheets["first"]["A1"] = "A title"
    assert_whole(read(path))
    with pd.ExcelWriter(path, mode="a") as book:
        FRAME[::-1].to_excel(book, sheet_name="second")
    with pytest.raises(ValueError, match=r"first, second.*--variable"):
        read(path)
    assert_allclose(read(path, variable=["first", "second"]).views, [X, X])


def test_views_are_joined_by_id(write):
    first = write(FRAME.drop(columns="Label").to_csv())
    samples = read(first, write(FRAME[::-1].to_csv(), "b.csv"))
    assert_allclose(samples.views, [X, X])
    assert_array_equal(samples.labels, Y.astype(str))
    for other, message in [
        (FRAME[1:].to_csv(), "b.csv lacks 1 of the ids.*'s00'"),
        (CLEAN.replace("s03", "s04"), "s0[34]"),
        (FRAME[1:].to_csv(index=False), "12 samples and .* has 11"),
    ]:
        with pytest.raises(ValueError, match=message):
            read(first, write(other, "b.csv"))


def test_numpy_files(tmp_path):
    np.save(tmp_path / "a.npy", X)
    np.savez(tmp_path / "b.npz", data=X.T, y=Y, ids=IDS)
    sparse.save_npz(tmp_path / "c.npz", sparse.coo_array(X))
    np.save(tmp_path / "d.npy", np.column_stack([X, Y]))
    np.save(tmp_path / "e.npy", np.array([X, None], dtype=object))
    assert_allclose(read(tmp_path / "a.npy").X, X)
    assert_whole(read(tmp_path / "b.npz"))
    assert_allclose(read(tmp_path / "c.npz").X.toarray(), X)
    with pytest.raises(ValueError, match="--label 4"):
        read(tmp_path / "d.npy")
    assert_allclose(read(tmp_path / "d.npy", label="4").X, X)
    with pytest.raises(ValueError, match="never unpickles"):
        read(tmp_path / "e.npy")


def cell_array(*items):
    cells = np.empty((1, len(items)), dtype=object)
    for place, item in enumerate(items):
        cells[0, place] = item
    return cells


def save_hdf5(path, variables):
    """Lay variables out as MATLAB's version 7.3 does."""

    def put(group, name, item):
        if sparse.issparse(item):
            item, node = sparse.csc_array(item), group.create_group(name)
            node.attrs["MATLAB_sparse"] = np.uint64(item.shape[0])
            node.update(data=item.data, ir=item.indices.astype("u8"), jc=item.indptr.astype("u8"))
            return node
        if item.dtype == object:
            cells = file.require_group("#refs#")
            links = [[put(cells, str(len(cells)), cell).ref] for cell in item.flat]
            return group.create_dataset(name, data=links, dtype=h5py.ref_dtype)
        return group.create_dataset(name, data=np.atleast_2d(item).T)

    with h5py.File(path, "w", userblock_size=512) as file:
        for name, item in variables.items():
            put(file, name, item)


@pytest.mark.parametrize("save", [io.savemat, save_hdf5])
def test_matlab_files(save, tmp_path):
    path = tmp_path / "a.mat"
    for variables in [
        {"X": cell_array(X.T, sparse.csc_array(X[:, :2].T)), "gt": Y + 1.0},
        {"data": cell_array(X, sparse.csc_array(X[:, :2])), "truelabel": cell_array(Y, Y)},
        {"X": cell_array(X.T, sparse.csc_array(X[:, :2].T))},
    ]:
        save(path, variables)
        samples = read(path)
        assert_allclose(samples.X[0], X)
        assert_allclose(samples.X[1].toarray(), X[:, :2])
        assert samples.labels is None if len(variables) == 1 else accuracy(Y, samples.labels) == 1
    save(path, {"A": X.T, "B": X})
    with pytest.raises(ValueError, match=r"A, B.*--variable"):
        read(path)
    with pytest.raises(ValueError, match="--samples"):
        read(path, variable=["A"])
    assert_allclose(read(path, variable=["A"], samples="columns").X, X)


def test_the_fields_own_matlab_files(real):
    from sclib.datasets import fetch

    for name in ("bbcsport", "still-db", "msrc-v1", "handwritten", "3sources", "orl", "coil20"):
        data, samples = real(name), read(fetch(name)[0])
        assert accuracy(data.y, samples.labels) == 1
        sizes = [
            np.prod(view.shape[1:]) for view in (data.X if len(samples.views) > 1 else [data.X])
        ]
        assert [view.shape for view in samples.views] == [(len(data.y), size) for size in sizes]


def test_folders_of_images(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (4, 6, 5), dtype=np.uint8)
    names = ["cat/2.png", "cat/10.PNG", "dog/a.bmp", "dog/b.tif"]
    for name, image in zip(names, pixels, strict=True):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.fromarray(image).convert("RGB" if "a." in name else "L").save(tmp_path / name)
    (tmp_path / "cat/._2.png").write_text("A Mac's notes")
    samples = read(tmp_path)
    assert_array_equal(samples.X, pixels)
    assert (list(samples.ids), list(samples.labels)) == (names, ["cat", "cat", "dog", "dog"])
    Image.new("RGB", (9, 9), "red").save(tmp_path / "dog/c.jpg")
    with pytest.raises(ValueError, match=r"dog/c\.jpg is 9 by 9.*--size"):
        read(tmp_path)
    assert read(tmp_path, size=4).X.shape == (5, 4, 4, 3)
    (tmp_path / "dog/c.jpg").write_text("broken")
    with pytest.raises(ValueError, match=r"dog/c\.jpg cannot be read"):
        read(tmp_path)


def test_the_command_writes_labels_a_picture_and_scores(noisy, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    ids = ["=1+1", *(f"{i:03}" for i in range(89, 0, -1))]
    frame = pd.DataFrame(noisy.X).add_prefix("x").assign(id=ids)
    frame.assign(label=noisy.y).to_csv("a.csv", index=False)
    frame[::-1].to_csv("b.tsv", index=False, sep="\t")
    assert main(["cluster", "a.csv", "b.tsv", "-k", "auto"]) == 0
    table = pd.read_csv("clusters/labels.csv", dtype={"id": str})
    assert list(table) == ["id", "cluster", "confidence"]
    assert list(table["id"]) == ["'=1+1", *ids[1:]]
    assert accuracy(noisy.y, table["cluster"]) == pd.read_csv("clusters/scores.csv")["acc"][0] == 1
    assert Image.open("clusters/clusters.png").width > 500
    assert "3 clusters of 30 to 30 samples" in capsys.readouterr().out
    assert main(["cluster", "b.tsv", "-k", "3", "--method", "ssc", "--shape", "4", "5"]) == 0
    assert not (tmp_path / "clusters/scores.csv").exists()

    mine = frame.to_csv(index=False)
    (tmp_path / "labels.csv").write_text(mine)
    for arguments, message in [
        (["labels.csv", "--out", "."], "replace the input"),
        (["a.csv", "--out", "."], "not a result of sclib's"),
        (["a.csv", "--out", "b.tsv/x"], "not a folder"),
        (["a.csv", "b.tsv", "--method", "LSR"], "takes one view"),
        (["a.csv", "--method", "magic"], "no method"),
        (["none.csv"], "no none.csv"),
    ]:
        assert main(["cluster", *arguments, "-k", "3"]) == 2
        assert message in capsys.readouterr().err
    assert (tmp_path / "labels.csv").read_text() == mine
