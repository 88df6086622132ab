"""Trains on folders of coloured squares, as a user would, and classifies with the result."""

import json

import numpy as np
import onnx
import pytest
import torch
from PIL import Image

from shelfsight.core.errors import raise_error
from shelfsight.core.models import SHIPPED_EMBEDDER
from shelfsight.training import loop
from shelfsight.training.classifier import fitting, folders
from shelfsight.training.classifier.network import Features

COLOURS = {"стекло": (200, 30, 30), "[bold]$\\can$": (30, 200, 30), "007": (30, 30, 200), "lone": (200, 200, 30)}
SMALL = "--backbone", "resnet32", "--photo-size", 16, "--batch-size", 16


def write_classes(folder, sizes, seed=0):
    rng = np.random.default_rng(seed)
    for (name, colour), size in zip(COLOURS.items(), sizes, strict=False):
        (folder / name).mkdir(parents=True)
        for number in range(size):
            pixels = np.uint8(colour + rng.integers(-25, 25, (20, 28, 3)))
            Image.fromarray(pixels).save(folder / name / f"{number}.png")
    return folder


@pytest.fixture
def classes(tmp_path):
    return write_classes(tmp_path / "classes", (40, 20, 10, 1))


def test_an_interrupted_run_resumes_and_its_model_classifies(shelfsight, classes, tmp_path, monkeypatch):
    (classes / "007/broken.jpg").write_text("<html>")
    (classes / "007/.DS_Store").write_text("")
    (out := tmp_path / "model.onnx").write_text("in use")
    command = "train", "classifier", classes, "--out", out, *SMALL, "--strategy", "relabel+resample+fixed"
    command += "--steps", 90, "--imbalance", 30, "--json"
    step, steps = loop._step, []

    def interrupted_once(*arguments):
        steps.append(None)
        if len(steps) == 4:
            raise KeyboardInterrupt
        monkeypatch.setattr(loop, "_CHECKPOINT_EVERY_S", 0 if len(steps) == 3 else 60)
        return step(*arguments)

    monkeypatch.setattr(loop, "_step", interrupted_once)
    assert shelfsight(*command).exit_code == 130
    assert out.read_text() == "in use"

    trained = shelfsight(*command)

    assert len(steps) == 90 + 1
    assert trained.exit_code == 1
    assert "broken.jpg: not a JPEG" in trained.stderr
    report = json.loads(trained.stdout)
    assert [(one["trained_on"], one["tested_on"]) for one in report["classes"]] == [(30, 8), (10, 4), (3, 2), (1, 0)]
    assert (report["balanced"], report["head"], report["tail"]) == (1, 1, 1)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["classes", "model.onnx", "model.onnx.png"]
    assert sum(node.op_type == "Gemm" for node in onnx.load(out).graph.node) == 1 + 3

    new = write_classes(tmp_path / "new", (1, 1, 1), seed=1)
    (new / "0 empty.jpg").touch()
    result = shelfsight("classify", new, "--model", out, "--json")
    assert [photo["class"] for photo in result.photos] == sorted(list(COLOURS)[:3])
    assert result.exit_code == 1
    assert "0 empty.jpg: the file is empty" in result.stderr
    assert "0.png: стекло (" in shelfsight("classify", new / "стекло", "--model", out).stdout


def test_the_default_strategy_is_tested_on_another_folder(shelfsight, tmp_path):
    train, test = write_classes(tmp_path / "a", (30, 2)), write_classes(tmp_path / "b", (3, 3, 3), seed=1)

    result = shelfsight("train", "classifier", train, "--test", test, "--out", tmp_path / "m", *SMALL, "--epochs", 25)

    assert "007: no class of this name" in result.stderr
    assert ["[bold]$\\can$", "tail", "2", "3", "100.0%"] in [line.split() for line in result.stdout.splitlines()]
    assert "Balanced accuracy 100.0%" in result.stdout


@pytest.mark.parametrize(
    ("folder", "options", "message"),
    [
        ("nowhere", (), "no such folder"),
        ("train/007", (), "not in a class's folder, so left out (2 in all)"),
        (".", (), "holds splits, not classes"),
        ("test", (), "two classes or more"),
        ("train", ("--backbone", "resnet19"), "resnet19: not a model"),
        ("train", ("--backbone", "vgg11", "--from-scratch", "--photo-size", 16), "cannot take photos of 16 pixels"),
        ("train", ("--test", "set/train/007"), "would be trained on too"),
        ("train", ("--strategy", "best"), "'best' is not one of"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(shelfsight, tmp_path, monkeypatch, folder, options, message):
    monkeypatch.chdir(tmp_path)
    write_classes(tmp_path / "set/train", (2, 2, 2))
    write_classes(tmp_path / "set/test", (2,))

    result = shelfsight("train", "classifier", tmp_path / "set" / folder, "--out", tmp_path / "model.onnx", *options)

    assert result.exit_code == 1
    assert message in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["set"]


def test_too_many_pixels_are_refused_before_any_is_read(shelfsight, classes, tmp_path, monkeypatch):
    monkeypatch.setattr(folders, "_MOST_GIB", 0.001)

    assert "71 photos at 128 pixels pass" in shelfsight("train", "classifier", classes, "--out", tmp_path / "m").stderr


def test_a_checkpoint_made_from_other_photos_is_refused(shelfsight, classes, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    command = "train", "classifier", classes, "--out", tmp_path / "m", *SMALL, "--steps", 1, "--schedule", "paper"
    monkeypatch.setattr(fitting, "ClassifierNetwork", interrupt)
    shelfsight(*command)
    (classes / "lone").rename(classes / "other")

    assert "made with other options or photos" in shelfsight(*command).stderr


def test_one_name_in_two_spellings_is_one_class(tmp_path):
    train, test = write_classes(tmp_path / "train", (1, 1)), write_classes(tmp_path / "test", (1,))
    (train / "стекло").rename(train / "caf\u00e9")
    (test / "стекло").rename(test / "cafe\u0301")

    names = folders.read_classes(train, 16, raise_error).names

    assert folders.read_classes(test, 16, raise_error, names).labels.tolist() == [names.index("caf\u00e9")]


def test_classify_refuses_another_kind_of_model(shelfsight, classes):
    assert "not a model made by" in shelfsight("classify", classes, "--model", SHIPPED_EMBEDDER).stderr


@pytest.mark.parametrize(
    ("backbone", "size"), [("resnet32", 64), ("mobilenetv3_small_050", 1024), ("vit_tiny_patch16_224", 192)]
)
def test_any_backbone_gives_pooled_features(backbone, size):
    features = Features(backbone, 48, pretrained=False)

    assert features(torch.zeros(3, 48, 48, 3, dtype=torch.uint8)).shape == (3, features.size) == (3, size)
