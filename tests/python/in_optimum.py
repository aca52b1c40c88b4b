"""Small random models through Optimum and sentence-transformers on Ingot, against PyTorch."""

from pathlib import Path

import numpy as np
import torch
import transformers
from optimum.onnxruntime import ORTModelForCausalLM, ORTModelForSeq2SeqLM
from sentence_transformers import SentenceTransformer

import ingot

SIZES = {
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
}
IDS = torch.tensor([[0, 0, 7, 8, 9], [3, 4, 5, 6, 7]])
WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *"abcdefgh"]
SENTENCES = ["a b c", "h", "d e f g a b c d", "b b"]


def generated(model):
    options = {"max_new_tokens": 6, "min_new_tokens": 6, "output_logits": True}
    mask = (IDS > 0).long()
    result = model.generate(IDS, attention_mask=mask, return_dict_in_generate=True, **options)
    return torch.stack(result.logits).numpy()


def check_generate(original, wrapper, folder, files):
    original.eval().save_pretrained(f"{folder}-torch")
    expected = generated(original)
    exported = wrapper.from_pretrained(f"{folder}-torch", export=True)
    assert isinstance(getattr(exported, "encoder", exported).session, ingot.Session)
    np.testing.assert_allclose(generated(exported), expected, atol=1e-3)
    exported.save_pretrained(folder)
    for name in files.values():
        ingot.optimize(Path(folder, name).with_suffix(".onnx"), Path(folder, name))
    for binds in (False, True):
        compiled = wrapper.from_pretrained(folder, use_io_binding=binds, **files)
        assert getattr(compiled, "decoder", compiled).path.suffix == ".ingot"
        np.testing.assert_allclose(generated(compiled), expected, atol=1e-3)


def check_sentences():
    Path("vocab.txt").write_text("\n".join(WORDS))
    transformers.BertTokenizerFast("vocab.txt").save_pretrained("bert")
    config = transformers.BertConfig(vocab_size=len(WORDS), **SIZES)
    transformers.BertModel(config).save_pretrained("bert")
    expected = SentenceTransformer("bert").encode(SENTENCES)
    SentenceTransformer("bert", backend="onnx").save("encoder")
    ingot.optimize("encoder/onnx/model.onnx", "encoder/onnx/m.ingot", skip_padding=True)

    def load(name):
        return SentenceTransformer("encoder", backend="onnx", model_kwargs={"file_name": name})

    for name in ("onnx/model.onnx", "onnx/m.ingot"):
        model = load(name)
        assert isinstance(model[0].auto_model.session, ingot.Session)
        assert model[0].auto_model.path.name == Path(name).name
        np.testing.assert_allclose(model.encode(SENTENCES), expected, atol=1e-4)
    model.save("copy")
    assert Path("copy/onnx/m.ingot").exists()
    np.testing.assert_raises(ingot.FileError, load, "onnx/absent.ingot")


torch.manual_seed(0)
ingot.use_in_optimum()
check_sentences()
llama = transformers.LlamaConfig(vocab_size=50, num_key_value_heads=2, pad_token_id=0, **SIZES)
check_generate(
    transformers.LlamaForCausalLM(llama), ORTModelForCausalLM, "llama", {"file_name": "model.ingot"}
)
t5 = transformers.T5Config(50, 32, 8, 64, num_layers=2, num_heads=4, decoder_start_token_id=0)
parts = {
    f"{it}_file_name": f"{it}_model.ingot" for it in ("encoder", "decoder", "decoder_with_past")
}
check_generate(transformers.T5ForConditionalGeneration(t5), ORTModelForSeq2SeqLM, "t5", parts)
