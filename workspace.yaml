load_from:
  - python_module: review_pipeline.definitions
