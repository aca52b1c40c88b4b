"""Sound and tables go through a model that changes nothing."""

import subprocess
import sys
import wave
from pathlib import Path

import numpy as np
import pytest
from small_models import node

STEREO = np.random.default_rng(0).integers(-30000, 30000, (1000, 2), np.int16)
MONO = (STEREO.mean(1) / 32768).astype(np.float32)
ROWS = np.float32([[1.5, -2, 300], [0.25, 5e-3, 6], [7, 8, 9]])


@pytest.fixture
def sound(tmp_path):
    with wave.open(str(path := tmp_path / "speech.wav"), "wb") as file:
        file.setparams((2, 2, 16000, 0, "NONE", ""))
        file.writeframes(STEREO.tobytes())
    return path


@pytest.fixture
def flac(sound):
    path = sound.with_suffix(".flac")
    subprocess.run([Path(sys.prefix, "bin/flac"), "--silent", sound, "-o", path], check=True)
    return path


@pytest.mark.parametrize("shape", [("batch", "samples"), (1, 1, "n"), (1, "n", 1), ("n",)])
def test_sound_is_known_by_its_bytes(shape, sound, flac, read):
    for path in (sound, flac):
        found = read(path.rename(path.with_name("no ending")), shape, dtype=np.float32)
        assert found.ndim == len(shape)
        np.testing.assert_array_equal(found.ravel(), MONO)


@pytest.mark.parametrize(("shape", "flags"), [((1, 256), ""), (("b", "n"), "--frame 256")])
def test_frames_end_in_silence(shape, flags, sound, read):
    found = read(sound, shape, flags, np.float32)
    np.testing.assert_array_equal(found.reshape(4, 256), np.pad(MONO, (0, 24)).reshape(4, 256))


def test_frames_carry_state(ingot, make_model, sound, tmp_path):
    inputs = {"x": (np.float32, (1, 250)), "sum": (np.float32, (1, 250))}
    model = make_model([node("Add", "x sum", "y")], inputs, ["y"])
    notes = ingot("run", model, "--data", sound, "--state", "y=sum", "-o", "y.npz").stderr
    assert "16000 Hz" in notes
    found = np.load(tmp_path / "y.npz")["y"].reshape(4, 250)
    np.testing.assert_allclose(found, MONO.reshape(4, 250).cumsum(0), atol=1e-6)


def test_bad_sound_is_refused(ingot, identity, sound, flac):
    def message(path, shape=(1, "n")):
        return ingot.refuses("run", identity(shape, np.float32), "--data", path, "-o", "y.npz")

    assert "no single waveform" in message(sound, ("batch", 80, 3000))
    flac.write_bytes(flac.read_bytes()[:-500])
    assert "truncated" in message(flac)
    sound.write_text("no sound")
    assert "it is not WAV or FLAC sound" in message(sound)


@pytest.mark.parametrize(
    "text",
    [
        "1.5,-2,300\n.25,5e-3,+6\n7,8,9",
        "\ufeffa,b,c\r\n1.5,-2,300\r\n0.25,0.005,6\r\n\r\n7,8,9\r\n",
        "sep=;\nid;a;b;c;label\n1;1,5;-2;300;0\n2;0,25;0,005;6;1\n3;7;8;9;0\n",
        ",0,1,2\n0,1.5,-2,300\n1,0.25,0.005,6\n2,7,8,9\n",
        "0,1,2\n1.5,-2,300\n0.25,0.005,6\n7,8,9\n",
        'My data\n\nname\ta\tb\tc\n"x, y"\t1.5\t-2\t300\nz\t0.25\t0.005\t6\nw\t7\t8\t9\n',
        "id,a,b,c\n,m,kg,s\n1,1.5,\u22122,300\n2,.25,.005,6\n3,7,8,9\nTotal,8.75,6.005,315\n",
        "# a b c\n1.5  -2 300\n0.25 0.005 6\n7 8 9\n",
    ],
)
def test_tables_as_people_save_them(text, read, tmp_path):
    (tmp_path / "t.csv").write_bytes(text.encode())
    np.testing.assert_array_equal(read("t.csv", ("batch", 3), dtype=np.float32), ROWS)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b,c\n1,2,3\n4,,6\n", "line 3 has nothing in the column 'b'"),
        ("a,b,c\n1,,\n4,5,6\n7,8,9\n", "line 2"),
        ("a,b,c\nNA,NA,3\n4,5,6\n7,8,9\n", "line 2"),
        ("#DIV/0!,2,3\n4,5,6\n", "line 1 has '#DIV/0!'"),
        ("1,2,3\n4,5,6,7\n", "line 2 has more than 3 cells"),
        ('a,b,c\n"1,234",2,3\n', "decimal one or set thousands apart"),
        ("a,b,c,d\n1,2,3,4\n", "has 4 columns of features; head a column 'id' or 'label'"),
        ("a,b,c\n", "it holds no numbers"),
    ],
)
def test_a_doubtful_table_is_refused(text, cause, ingot, identity, tmp_path):
    (tmp_path / "t.csv").write_text(text)
    model = identity(("batch", 3), np.float32)
    assert cause in ingot.refuses("run", model, "--data", "t.csv", "-o", "y.npz")


def test_columns_go_to_the_inputs_of_their_names(ingot, make_model, tmp_path):
    (tmp_path / "t.csv").write_text("b,a\n1,10\n2,30\n")
    inputs = {"a": (np.float32, ("n", 1)), "b": (np.float32, ("n", 1))}
    ingot(
        "run",
        make_model([node("Sub", "a b", "y")], inputs, ["y"]),
        "--data",
        "t.csv",
        "-o",
        "y.npz",
    )
    np.testing.assert_array_equal(np.load(tmp_path / "y.npz")["y"], [[9], [28]])


def test_a_table_holds_its_own_labels(ingot, identity, tmp_path):
    (tmp_path / "t.csv").write_text("a,label,b,c\n9,0,1,2\n1,1,9,2\n1,0,2,9\n9,0,3,1\n")
    model = identity(("batch", 3), np.float32)
    result = ingot.json("verify", model, model, "--data", "t.csv", "--labels", "t.csv")
    assert result["accuracy"]["original"] == 0.75
