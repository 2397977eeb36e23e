"""What Dagster loads: the graph of the home in REVIEW_PIPELINE_HOME, else of the current folder."""

from review_pipeline.defs.graph import build_definitions
from review_pipeline.home import Home
from review_pipeline.pipeline.workspace import Workspace

defs = build_definitions(Workspace.create(Home.locate()))
