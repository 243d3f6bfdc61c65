"""The unit of end-to-end speed: the CPU time of kaldi-native-fbank's MFCCs on the same audio."""

import kaldi_native_fbank as knf
import soundfile
from process import timed


def kaldi_mfcc_seconds(samples: list[float]) -> float:
    options = knf.MfccOptions()
    options.frame_opts.dither, options.frame_opts.frame_length_ms = 0, 30
    options.mel_opts.num_bins, options.num_ceps = 26, 20
    extractor = knf.OnlineMfcc(options)
    return timed(lambda: extractor.accept_waveform(16000, samples))[1]


def yardstick(paths, sample=None) -> float:
    """CPU seconds for one channel of these 16 kHz files, or scaled up from the first `sample`."""
    paths = sorted(paths)
    seconds = sum(
        kaldi_mfcc_seconds(soundfile.read(path, always_2d=True)[0][:, 0].tolist())
        for path in paths[:sample]
    )
    lengths = [soundfile.info(path).frames for path in paths]
    return seconds * sum(lengths) / sum(lengths[:sample])
