"""Builds labelled sets for the benchmarks from your own copies of public data. It fetches nothing.

Each set becomes OUT/SET, with audio/*.flac and ref.rttm. One name is one person throughout a set.
"""

import argparse
from collections.abc import Collection, Iterable
from pathlib import Path

from pydiar.errors import InputError

from . import real_conversations, real_voices, simulated
from .sets import write_set
from .turn_taking import read_patterns
from .voices import audio_files, find_voices, prepare

REAL = {
    "voices": real_voices.voices,
    "gap": real_conversations.gap,
    "greek": real_conversations.greek,
    "townhall": real_conversations.townhall,
    "calls": real_conversations.calls,
}
CLONING = "Clone each repository OWNER/NAME below from GitHub to CLONES/OWNER+NAME.\n"


def simulate(args: argparse.Namespace) -> None:
    given = simulated.Material(
        args.out,
        find_voices(args.voices),
        read_patterns(args.ami) if args.ami else [],
        read_patterns(args.voxconverse) if args.voxconverse else [],
        [file for path in args.music for file in audio_files(path)],
        [file for path in args.noise for file in audio_files(path)],
    )
    names = chosen(args.sets, simulated.SETS, args.out)
    for name in names:
        needs, _, base = simulated.SETS[name]
        if missing := [f"--{need}" for need in needs if not getattr(given, need)]:
            raise InputError(f"{name} needs {' and '.join(missing)}; or name the sets to build")
        if base and base not in names and not (args.out / base).is_dir():
            raise InputError(f"{name} is made from {base}, so build that too")
    for name in names:
        simulated.build(name, given, args.seed)


def real(args: argparse.Namespace) -> None:
    for name in chosen(args.sets, REAL, args.out):
        write_set(args.out / name, REAL[name](args.clones))


def voices(args: argparse.Namespace) -> None:
    for voice in find_voices(args.sources):
        prepare(voice, args.out, args.max_seconds, args.opus)


def chosen(names: Iterable[str], known: Collection[str], out: Path) -> list[str]:
    """In the order of `known`, in which a set follows those that it is made from."""
    for name in names or known:
        if name not in known:
            raise InputError(f"there is no set {name}; choose from {', '.join(known)}")
        if (out / name).exists():
            raise InputError(f"{out / name}: exists; remove it to build it again")
    return [name for name in known if name in (names or known)]


def existing(text: str) -> Path:
    if not Path(text).exists():
        raise argparse.ArgumentTypeError(f"{text} does not exist")
    return Path(text)


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.corpora", description=__doc__)
    commands = parser.add_subparsers(required=True)

    def command(name: str, summary: str, *about: object) -> argparse.ArgumentParser:
        return commands.add_parser(
            name,
            help=summary,
            description="\n".join(map(str, about)) or summary,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )

    simulating = command("simulate", "Simulated sets.", simulated.ABOUT)
    cloning = command(
        "real", "Real sets.", CLONING, real_voices.__doc__, real_conversations.__doc__
    )
    cloning.add_argument("clones", type=existing, metavar="CLONES")
    for one, run in (simulating, simulate), (cloning, real):
        one.set_defaults(run=run)
        one.add_argument("out", type=Path, metavar="OUT")
        one.add_argument("sets", nargs="*", default=[], metavar="SET", help="default: all")
    for option, about in {
        "--voices": "parts of LibriSpeech, such as dev-clean, or prepared voices",
        "--music": "files or folders, mono at 16 kHz",
        "--noise": "likewise",
    }.items():
        simulating.add_argument(
            option, type=existing, nargs="+", default=[], metavar="PATH", help=about
        )
    for option, kind in {"--ami": "meetings", "--voxconverse": "broadcasts"}.items():
        about = f"the turns of {kind}: an RTTM file, or a folder of them"
        simulating.add_argument(option, type=existing, metavar="PATH", help=about)
    simulating.add_argument("--seed", type=int, default=0, help="picks the rooms and casts")

    preparing = command("voices", "Cut the pauses once, and write OUT/speaker/session.flac.")
    preparing.set_defaults(run=voices)
    preparing.add_argument("out", type=Path, metavar="OUT")
    preparing.add_argument(
        "sources", type=existing, nargs="+", metavar="FOLDER", help="with speaker/chapter/*.flac"
    )
    preparing.add_argument("--opus", action="store_true", help="write Opus, at about 24 kbit/s")
    preparing.add_argument("--max-seconds", type=float, default=1e6, help="for each speaker")

    args = parser.parse_args()
    try:
        args.run(args)
    except (InputError, OSError) as error:
        parser.exit(1, f"Error: {error}\n")


if __name__ == "__main__":
    main()
