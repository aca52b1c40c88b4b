# Optional: only the scripts in models/ and bench/ need it.
name: ingot-models
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  # Both come from conda-forge: pip would fetch the CUDA builds to satisfy timm.
  - pytorch=2.13=cpu*
  - torchvision=0.28=cpu*
  - numpy=2.4
  - pillow
  - pip
  - pip:
      - matplotlib==3.11.2
      - nncf==3.4.0
      - onnx==1.22.0
      - onnxruntime==1.32.0
      - onnxruntime-genai==0.18.0
      - onnxscript==0.7.2
      - onnxslim==0.1.98
      - openvino==2026.5.1
      - py-cpuinfo==9.0.0
      - scipy==1.17.1
      - timm==1.0.32
      - transformers==5.27.1
