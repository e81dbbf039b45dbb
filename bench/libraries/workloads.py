"""A small, typical job for each library. Each imports it, and returns the results by name."""

import numpy as np


def resampy():
    import resampy

    t = np.arange(441000) / 44100
    x = np.sin(2 * np.pi * 440 * t).astype("f4")
    stereo = resampy.resample(np.stack([x, -x]), 44100, 16000)
    mono = resampy.resample(x, 44100, 16000, parallel=True)
    return {"stereo": stereo, "mono": mono}


def numbagg():
    import numbagg

    random = np.random.default_rng(0)
    a = random.random((100, 10000))
    a[a < 0.1] = np.nan
    return {
        "mean": numbagg.nanmean(a, axis=1),
        "maximum": numbagg.nanmax(a, axis=0),
        "moving deviation": numbagg.move_std(a, window=20, min_count=5),
        "sums of groups": numbagg.group_nansum(a, random.integers(0, 9, 10000), axis=1),
    }


def stumpy():
    import stumpy

    series = np.random.default_rng(0).normal(size=5000).cumsum()
    series[4000:4100] = series[500:600]
    profile = stumpy.stump(series, 100)
    # Squared, since a root magnifies the rounding error of a distance that should be 0.
    return {
        "distances": profile[:, 0].astype(float) ** 2,
        "neighbours": profile[:, 1:].astype(int),
    }


def librosa():
    import librosa

    y = librosa.chirp(fmin=110, fmax=880, duration=4)
    spectrum = librosa.stft(y)
    restored = librosa.istft(spectrum, length=len(y))
    pitch, is_voiced, probability = librosa.pyin(y, fmin=80, fmax=1000)
    tempo, beats = librosa.beat.beat_track(y=y)
    cost, path = librosa.sequence.dtw(abs(spectrum), abs(spectrum)[:, ::2])
    return {
        "spectrum": spectrum,
        "restored": restored,
        "pitch": pitch,
        "is voiced": is_voiced,
        "probability": probability,
        "tempo": tempo,
        "beats": beats,
        "cost": cost,
        "path": path,
    }


def quantecon():
    import quantecon

    chain = quantecon.tauchen(50, 0.9, 0.1)
    games = quantecon.game_theory
    return {
        "stationary": chain.stationary_distributions,
        "path": chain.simulate(10**5, random_state=0),
        "equilibria": games.support_enumeration(games.random_game((4, 4), 0)),
    }


WORKLOADS = {job.__name__: job for job in (resampy, numbagg, stumpy, librosa, quantecon)}
