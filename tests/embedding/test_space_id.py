from dataclasses import fields, replace

import numpy as np
import pytest

from pydiar.core.config import EmbeddingConfig, FeatureConfig
from pydiar.embedding.builtin import BuiltinEmbedder
from pydiar.models.model import load_model

MODEL = load_model()
CONFIG = MODEL.configs["fast"]
SPACE = BuiltinEmbedder(MODEL, CONFIG).space_id
SETTINGS = [
    *(("features", one.name) for one in fields(FeatureConfig)),
    *(("embedding", one.name) for one in fields(EmbeddingConfig)),
]
ARRAYS = [
    (part, name)
    for part in ("embedder", "jfa")
    for name in getattr(MODEL, part).to_arrays()
    if name != "layout"
]


@pytest.mark.parametrize(("section", "name"), SETTINGS)
def test_every_setting_of_the_features_and_the_embedder_changes_it(section, name):
    old = getattr(CONFIG, section)
    changed = replace(CONFIG, **{section: replace(old, **{name: getattr(old, name) + 1})})
    assert BuiltinEmbedder(MODEL, changed).space_id != SPACE


@pytest.mark.parametrize("share", [0, 0.35])
@pytest.mark.parametrize(("part", "name"), ARRAYS)
def test_one_value_of_any_array_in_use_changes_it(part, name, share):
    config = replace(CONFIG, embedding=replace(CONFIG.embedding, jfa_share=share))
    arrays = getattr(MODEL, part).to_arrays()
    arrays[name] = np.array(arrays[name])
    arrays[name].flat[-1] += 1
    changed = replace(MODEL, **{part: getattr(MODEL, part).from_arrays(arrays)})
    before, after = (BuiltinEmbedder(model, config).space_id for model in (MODEL, changed))
    assert (before == after) == (part == "jfa" and not share)


def test_what_changes_no_embedding_leaves_it():
    changed = replace(CONFIG, vad=replace(CONFIG.vad, speech_logit=0.0))
    assert BuiltinEmbedder(replace(MODEL), changed).space_id == SPACE
