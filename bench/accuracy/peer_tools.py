"""The peers behind one interface, with the settings that are tried for each family of models."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from accuracy.catalog import Family
from accuracy.workspace import Workspace, whole
from peers import host, onnxruntime_peer, openvino_peer
from peers.tensors import Runner, load_tensors

# Writes the quantized model to the path given.
Quantizer = Callable[[Path], None]


@dataclass(frozen=True)
class Peer:
    name: str
    runtime: str
    # Holds the version, so that a new release reuses nothing.
    folder: str
    model_file: str
    # By the name of their setting.
    quantizers: Callable[[Workspace, Family], dict[str, Quantizer]]
    load: Callable[[Path, int], Runner]
    int8_share: Callable[[Workspace, Path], float]


def _onnxruntime_settings(family: Family) -> list[onnxruntime_peer.Setting]:
    setting = onnxruntime_peer.Setting
    if family is Family.CONVOLUTIONAL:
        # All operators come first, so that their calibration serves the layers with weights too.
        return [
            ranges(all_operators=all_operators)
            for ranges in (
                partial(setting, "minmax"),
                partial(setting, "percentile", 99.999),
                partial(setting, "percentile", 99.99),
            )
            for all_operators in (True, False)
        ]
    # A transformer's residual sums and masks do not survive in int8.
    settings = [setting("dynamic"), setting("percentile", all_operators=False)]
    if family is Family.TEXT_TRANSFORMER:
        settings.append(setting("minmax", all_operators=False))
    return settings


def _prepared(workspace: Workspace) -> Path:
    file = workspace.folder / ONNX_RUNTIME.folder / "prepared.onnx"
    if not file.exists():
        with whole(file) as draft:
            onnxruntime_peer.prepare(workspace.model, draft)
    return file


def _onnxruntime_quantizers(workspace: Workspace, family: Family) -> dict[str, Quantizer]:
    def quantize(setting: onnxruntime_peer.Setting, output: Path) -> None:
        prepared = _prepared(workspace)
        ranges = prepared.with_name(f"{setting.ranges}.json")
        onnxruntime_peer.quantize(prepared, workspace.calibration(), output, setting, ranges)

    return {str(setting): partial(quantize, setting) for setting in _onnxruntime_settings(family)}


def _onnxruntime_share(workspace: Workspace, model: Path) -> float:
    sample = load_tensors(workspace.calibration()[0])
    return onnxruntime_peer.int8_share(_prepared(workspace), model, sample)


def _nncf_settings(family: Family) -> list[openvino_peer.Setting]:
    setting = openvino_peer.Setting
    if family is Family.CONVOLUTIONAL:
        settings = [setting(), setting("mixed")]
        if host.has_vnni():
            settings.append(setting("mixed", full_range=True))
        return settings
    settings = [setting(transformer=True), setting(transformer=True, smoothing=0.5)]
    if family is Family.TEXT_TRANSFORMER:
        settings += [
            setting(transformer=True, smoothing=0.75),
            setting("performance", transformer=True),
        ]
    return settings


def _nncf_quantizers(workspace: Workspace, family: Family) -> dict[str, Quantizer]:
    quantize = partial(openvino_peer.quantize, workspace.model, workspace.calibration())
    return {str(setting): partial(quantize, setting=setting) for setting in _nncf_settings(family)}


def _nncf_share(workspace: Workspace, model: Path) -> float:
    return openvino_peer.int8_share(model, load_tensors(workspace.calibration()[0]))


ONNX_RUNTIME: Peer = Peer(
    name=onnxruntime_peer.NAME,
    runtime=onnxruntime_peer.NAME,
    folder=f"onnxruntime-{onnxruntime_peer.VERSION}",
    model_file="model.onnx",
    quantizers=_onnxruntime_quantizers,
    load=onnxruntime_peer.load,
    int8_share=_onnxruntime_share,
)
NNCF = Peer(
    name=openvino_peer.NAME,
    runtime=openvino_peer.RUNTIME_NAME,
    folder=f"nncf-{openvino_peer.VERSION}-openvino-{openvino_peer.RUNTIME_VERSION}",
    model_file="model.xml",
    quantizers=_nncf_quantizers,
    load=openvino_peer.load,
    int8_share=_nncf_share,
)
PEERS = (ONNX_RUNTIME, NNCF)
