"""Downloads a small Llama-family chat model and writes it in llama.cpp's format.

conda-forge's llama.cpp comes without a converter. This one knows only what SmolLM2 needs:
bfloat16 weights in one file, and a byte-pair tokenizer.

Usage: to_gguf.py REPOSITORY OUTPUT
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import safetensors
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray

Json = dict[str, Any]
Weights = NDArray[np.float32]


def download(repository: str, name: str) -> bytes:
    return Path(hf_hub_download(repository, name)).read_bytes()


def write_shape(writer: gguf.GGUFWriter, config: Json) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def write_tokenizer(writer: gguf.GGUFWriter, tokenizer: Json, config: Json) -> None:
    numbers: dict[str, int] = tokenizer["model"]["vocab"]
    tokens = sorted(numbers, key=numbers.__getitem__)
    kinds = [gguf.TokenType.NORMAL] * len(tokens)
    for special in tokenizer["added_tokens"]:
        kinds[special["id"]] = gguf.TokenType.CONTROL
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    # The chat template writes the first token itself.
    writer.add_add_bos_token(False)


def read_weights(data: bytes) -> Iterator[tuple[str, Weights]]:
    """NumPy has no bfloat16, which is the upper half of a float32."""
    for name, tensor in sorted(safetensors.deserialize(data)):
        if tensor["dtype"] != "BF16":
            sys.exit(f"{name} is {tensor['dtype']}, and only BF16 can be converted")
        bits = np.frombuffer(tensor["data"], np.uint16).astype(np.uint32) << 16
        yield name, bits.view(np.float32).reshape(tensor["shape"])


def interleave_halves(weights: Weights, heads: int) -> Weights:
    """llama.cpp rotates neighbouring rows of a head, and Transformers its two halves."""
    rows = np.arange(len(weights)).reshape(heads, 2, -1)
    return weights[rows.transpose(0, 2, 1).ravel()]


def write_weights(writer: gguf.GGUFWriter, data: bytes, config: Json) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotated = {
        "q_proj": config["num_attention_heads"],
        "k_proj": config["num_key_value_heads"],
    }
    for name, weights in read_weights(data):
        layer = name.removesuffix(".weight")
        if heads := rotated.get(layer.rpartition(".")[2]):
            weights = interleave_halves(weights, heads)
        own_name = f"{names[layer]}.weight"
        # Matrices take a byte for each weight; the norms' vectors must stay exact.
        if weights.ndim == 2:
            kind = gguf.GGMLQuantizationType.Q8_0
            writer.add_tensor(own_name, gguf.quantize(weights, kind), raw_dtype=kind)
        else:
            writer.add_tensor(own_name, weights)


def convert(repository: str, output: Path) -> None:
    config, tokenizer, chat = (
        json.loads(download(repository, f"{name}.json"))
        for name in ("config", "tokenizer", "tokenizer_config")
    )
    # An interrupted run must not leave a file that passes for the model.
    partial = output.with_suffix(".partial")
    writer = gguf.GGUFWriter(partial, "llama")
    write_shape(writer, config)
    write_tokenizer(writer, tokenizer, config)
    writer.add_chat_template(chat["chat_template"])
    write_weights(writer, download(repository, "model.safetensors"), config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    partial.replace(output)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    convert(sys.argv[1], Path(sys.argv[2]))
