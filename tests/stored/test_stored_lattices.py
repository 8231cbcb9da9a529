"""Version 2 of the OpenFst lattice file. Like the others in this folder, it is never rewritten."""

from pathlib import Path

from ebs_decoder import Lattice

HERE = Path(__file__).parent


def test_version_2_holds_the_same_lattice_as_version_1():
    old, new = (Lattice.read(HERE / f"lattice-v{version}.fst") for version in (1, 2))
    assert b"#ebs-lattice-2:" in (HERE / "lattice-v2.fst").read_bytes()
    assert (new.frame_step, new.symbols, new.arcs.tolist()) == (
        old.frame_step,
        old.symbols,
        old.arcs.tolist(),
    )
    assert new.frames.tolist() == old.frames.tolist()
