"""topica's WarpLDA, whose delayed counts make it inexact."""

from functools import partial

from . import topica

sweep_seconds = partial(topica.sweep_seconds, sampler="warp")
fit = partial(topica.fit, sampler="warp")
