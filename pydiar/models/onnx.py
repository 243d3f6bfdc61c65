"""Runs ONNX models, with errors that say what to do."""

import os
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from pydiar._utils.arrays import Floats
from pydiar.errors import InputError, PydiarError


def extra(name: str, of: str = "neural", user: str = "the neural preset") -> Any:
    """One of an extra's libraries, told first to send no telemetry."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    try:
        return import_module(name)
    except ImportError as error:
        raise PydiarError(
            f'{user} needs its extra ({error}); in the pydiar checkout, run: pip install ".[{of}]"'
        ) from None


def provider_named(name: str | None) -> str:
    """From "cuda", say, to onnxruntime's name for it."""
    installed = {
        full.removesuffix("ExecutionProvider").lower(): str(full)
        for full in extra("onnxruntime").get_available_providers()
    }
    installed.pop("azure", None)  # a remote service, not a device
    short = (name or "cpu").lower().removesuffix("executionprovider")
    if short not in installed:
        raise InputError(
            f"this onnxruntime has no provider {name!r}, only {', '.join(installed)};"
            " for CUDA, install onnxruntime-gpu in its place"
        )
    return installed[short]


class Session:
    """A model with one input. Each call takes one thread, and threads may share a session."""

    def __init__(self, path: Path, provider: str) -> None:
        runtime = extra("onnxruntime")
        runtime.disable_telemetry_events()
        options = runtime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4  # errors are raised, and need not be printed too
        self.path = path
        try:
            self._session = runtime.InferenceSession(path, options, providers=[provider])
        except Exception as error:  # onnxruntime's errors share no other base
            raise InputError(f"{path}: is not a usable ONNX model ({error})") from None
        if provider not in self._session.get_providers():
            raise PydiarError(f"{provider} did not start; check its drivers, or use the CPU")
        self.inputs = {one.name: one.shape for one in self._session.get_inputs()}
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map

    def __call__(self, values: Floats) -> Floats:
        """The last output."""
        try:
            outputs = self._session.run(None, dict.fromkeys(self.inputs, values))
        except Exception as error:
            raise InputError(f"{self.path}: fails on {values.shape} values ({error})") from None
        if np.isnan(result := np.asarray(outputs[-1], np.float32)).any():
            raise InputError(f"{self.path}: gives values that are not numbers")
        return result
