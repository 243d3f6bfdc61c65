"""From folders of voices, noise, music and rooms to a model file, ending in `pydiar fit`."""

import argparse
from dataclasses import replace
from pathlib import Path

from pydiar.cli import main as pydiar
from pydiar.errors import PydiarError
from pydiar.fitting.sets import files_of
from pydiar.io.output import check_output
from pydiar.models.model import FORMAT1_CONFIGS, Model, load_model
from pydiar.pipelines.presets import settle
from recipe import embedder
from recipe.stages import Stages

CONFIGS = {
    preset: replace(
        config,
        embedding=replace(embedder.CONFIG, jfa_frame_stride=config.embedding.jfa_frame_stride),
    )
    for preset, config in FORMAT1_CONFIGS.items()
}
"""What `pydiar fit` starts from."""

_MATERIAL = {
    "voices": "with a folder of takes for each speaker",
    "noise": "of sounds that are not speech",
    "music": "of music",
    "rooms": "of impulse responses",
}


def arguments() -> argparse.Namespace:
    """Checked at once, since most of them are first used after hours."""
    parser = argparse.ArgumentParser(prog="python -m recipe", description=__doc__)
    paths = {"type": Path, "nargs": "+", "required": True}
    for name, content in _MATERIAL.items():
        parser.add_argument(f"--{name}", metavar="DIR", help=f"folders {content}", **paths)
    parser.add_argument(
        "--work", metavar="DIR", type=Path, required=True, help="keeps each stage for a later run"
    )
    parser.add_argument("--size", type=float, default=1, help="scales the material and the steps")
    parser.add_argument("--fit", metavar="SET", help="labelled sets, for `pydiar fit`", **paths)
    parser.add_argument("--embedder", metavar="ONNX", help="to fit the neural preset with")
    parser.add_argument("-o", "--output", metavar="MODEL", type=Path, required=True)
    args = parser.parse_args()
    for folder in (one for name in _MATERIAL for one in getattr(args, name)):
        if not folder.is_dir():
            parser.error(f"{folder}: is not a folder")
    if not args.size > 0:
        parser.error("the size must be above 0")
    try:
        args.work.mkdir(parents=True, exist_ok=True)
        check_output(args.output, "model", [file for one in args.fit for file in files_of(one)])
        settle(embedder=args.embedder)
    except (OSError, PydiarError) as error:
        parser.error(str(error))
    return args


def fit(sets: list[Path], start: Path, output: Path, *options: str) -> None:
    """Searched thresholds would follow the simulated sets, which are the larger."""
    words = "fit", "--model", start, "-o", output, "--thresholds", "none", *options, "--", *sets
    pydiar([*map(str, words)], "pydiar", standalone_mode=False)


def shared(model: Model) -> Model:
    """The other presets take what `fast` has learned of the built-in embeddings."""
    fast, neural, paper = (model.configs[preset] for preset in ("fast", "neural", "paper"))
    merging = replace(neural.clustering, merge_weights=fast.clustering.merge_weights)
    linking = replace(paper.linking, calibration=fast.linking.calibration)
    others = {
        "neural": replace(neural, clustering=merging),
        "paper": replace(paper, linking=linking),
    }
    return replace(model, configs={"fast": fast, **others})


def main() -> None:
    args = arguments()
    stages = Stages(args.work, args.voices, args.noise, args.music, args.rooms, args.size)
    model, network, jfa = args.work / "unfitted.npz", stages.embedder(), stages.jfa()
    Model(stages.vad(), network, jfa, CONFIGS, stages.cohort(network, jfa)).save(model)
    del stages  # It holds all the voices.
    fit(args.fit, model, model := args.work / "fast.npz")
    shared(load_model(model)).save(model if args.embedder else args.output)
    if args.embedder:
        fit(args.fit, model, args.output, "--embedder", args.embedder)


if __name__ == "__main__":
    main()
