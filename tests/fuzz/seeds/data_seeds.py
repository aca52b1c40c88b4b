"""The seeds that NumPy makes, from the demo model's samples and labels, and the stored fixtures."""

import shutil
from pathlib import Path

import numpy as np


def write_arrays(folder: Path, pixels: np.ndarray) -> None:
    """Writes .npy and .npz files in each form that the readers take."""
    arrays = {
        "floats": pixels[:5, :3].astype("<f4"),
        "big_endian": pixels[:4, :3].astype(">f8"),
        "fortran": np.asfortranarray(pixels[:4, :6].reshape(4, 2, 3).astype("u1")),
        "integers": pixels[:3, :2].astype("<i4"),
        "bools": pixels[0, :3] > 0,
        "scalar": pixels[0, 0].astype("<f2"),
        "empty": pixels[:0, :3].astype("<f4"),
    }
    for name, array in arrays.items():
        for version in (1, 2, 3):
            with (folder / f"npy/{name}_{version}").open("wb") as file:
                np.lib.format.write_array(file, np.asanyarray(array), version=(version, 0))
        np.savez(folder / f"npz/{name}", array)
    for save in (np.savez, np.savez_compressed):
        save(folder / f"npz/{save.__name__}_one", x=arrays["floats"], extra=arrays["scalar"])
        save(folder / f"npz/{save.__name__}_two", x=arrays["integers"], y=arrays["bools"])


def write_labels(folder: Path, labels: list[str]) -> None:
    """Writes label files for the three samples of the labels target."""
    rows = list(zip(["cats/1.jpg", "dogs/1.jpg", "a b.png"], labels, strict=True))
    texts = {
        "bare": "\n".join(labels),
        "comma": "file,label\r\n" + "".join(f'"{name}",{label}\r\n' for name, label in rows),
        "tab": "\ufeffTitle\n\n" + "".join(f"{label}\t{name}\n" for name, label in rows),
        "semicolon": "".join(f"{row};{label}.0\n" for row, label in enumerate(labels)),
        "space": "".join(f"{name} {label}\n" for name, label in rows),
    }
    for name, text in texts.items():
        (folder / name).write_bytes(text.encode())
    (folder / "utf16").write_bytes(texts["comma"].encode("utf-16"))
    np.save(folder / "array", np.array(labels).astype(np.int64))


def write_data_seeds(folder: Path, root: Path) -> None:
    """Adds them to the folder, which has a subfolder for each target."""
    for target in ("npy", "npz", "labels", "ingot"):
        (folder / target).mkdir(parents=True, exist_ok=True)
    demo = root / "models/fashion"
    with np.load(demo / "calibration.npz") as samples:
        picture = samples[samples.files[0]][0].squeeze()
    write_arrays(folder, picture[10:, 10:])
    write_labels(folder / "labels", (demo / "labels.txt").read_text().split()[:3])
    for fixture in root.glob("tests/**/fixtures/**/*.ingot"):
        shutil.copy(fixture, folder / "ingot")
