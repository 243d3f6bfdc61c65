import click

from pydiar.cli._options import PATH


@click.command("beamform")
@click.argument("inputs", metavar="AUDIO...", nargs=-1, required=True, type=PATH)
@click.option("-o", "--output", required=True, type=PATH, help="A .wav or .flac file.")
def command(inputs: tuple[str, ...], output: str) -> None:
    """Make one clearer channel from a multichannel file, or from the files of one meeting."""
    from pathlib import Path

    from pydiar.io.folders import track_files
    from pydiar.io.output import check_output
    from pydiar.io.sound import write_sound
    from pydiar.io.tracks import open_tracks
    from pydiar.multichannel.beamform import beamform

    files = [file for given in inputs for file in track_files(Path(given))]
    check_output(output, files)
    write_sound(output, (beam.samples for beam in beamform(open_tracks(files).blocks())))
