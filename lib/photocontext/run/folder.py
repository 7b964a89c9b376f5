"""A run's folder: which folders a run may write into, and which notebooks have finished there."""

import json
from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path

from photocontext.core.errors import StudyError
from photocontext.core.files import file_digest, notebook_cells, write_file
from photocontext.core.folders import BUNDLED, workspace

FORMAT_VERSION = 1
MARK = "photocontext-run.json"


def refuse_own_files(out: Path) -> None:
    """Keep every run, also one in a notebook, from writing over what the study ships or has recorded."""
    if out == BUNDLED or any(out.is_relative_to(BUNDLED / name) for name in ("data", "notebooks")):
        raise StudyError(f"{out} holds the study's own files, which a run never writes over. Choose another --out.")


def claim(out: Path, own: Collection[Path] = ()) -> bool:
    """Mark a folder as a run's if it is new, empty but for `own`, or one that a run made. Say whether it was."""
    if (out / MARK).exists():
        return True
    others = [path for path in out.glob("[!.]*") if not any(each.is_relative_to(path) for each in own)]
    is_runs = out.parent == workspace() / "runs" or any(out.glob("finished/[0-9][0-9]_*"))  # Not all have the mark.
    if out.is_file() or (others and not is_runs):
        return False
    write_file(out / MARK, json.dumps({"format_version": FORMAT_VERSION}) + "\n")
    return True


@dataclass(frozen=True)
class Finished:
    """What a run's folder notes of a notebook that ran to its end."""

    inputs: str = ""  # A hash of all that it depends on.
    wrote: dict[str, str] = field(default_factory=dict)  # Each file's hash, by its path in the folder.
    in_part: bool = False

    @staticmethod
    def path(out: Path, notebook: str) -> Path:
        """Return where the note lies."""
        return out / "finished" / notebook

    @classmethod
    def load(cls, out: Path, notebook: str) -> "Finished | None":
        """Return the note, or None if the notebook has not finished."""
        try:
            return cls(**json.loads(cls.path(out, notebook).read_bytes()))
        except FileNotFoundError:
            return None
        except (ValueError, TypeError):  # It matches no inputs, so the notebook runs again.
            return cls()

    def save(self, out: Path, notebook: str) -> None:
        """Store the note."""
        write_file(self.path(out, notebook), json.dumps(asdict(self), indent=1) + "\n")

    def damaged(self, out: Path, notebook: str) -> list[str]:
        """Return what the notebook wrote that is gone or changed. Its own copy may hold notes, and need only open."""
        now = digests(out, [out / name for name in self.wrote])
        names = [name for name in self.wrote if now.get(name) != self.wrote[name]]
        copy = out / f"{notebook}.ipynb"
        if not (copy.exists() and notebook_cells(copy.read_bytes())):
            names.append(copy.name)
        return names


def digests(out: Path, paths: Iterable[Path]) -> dict[str, str]:
    """Return the hash of each file that is there, by its path in a run's folder."""
    return {path.relative_to(out).as_posix(): file_digest(path) for path in paths if path.exists()}
