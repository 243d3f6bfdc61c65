from typing import Any

import click

from pydiar.cli._options import AUDIO, PATH, audio_track


@click.command("beamform")
@click.argument("inputs", metavar="AUDIO...", nargs=-1, required=True, type=AUDIO)
@click.option("-o", "--output", required=True, type=PATH, help="A .wav or .flac file.")
@audio_track
def command(inputs: tuple[Any, ...], output: str, audio_track: int | None) -> None:
    """Make one clearer channel from a multichannel file, or from the files of one meeting."""
    from pydiar.io.sound import write_sound
    from pydiar.io.sources import as_file, files_of, on_disk
    from pydiar.io.tracks import open_tracks
    from pydiar.multichannel.mixing import ChannelMixer

    files = [file for given in inputs for file in files_of(as_file(given))]
    blocks = ChannelMixer.of().mono_blocks(open_tracks(files, audio_track))
    write_sound(output, blocks, on_disk(files))
