"""Storage for every asset, on either warehouse.

Dagster's stock database IO managers crash on week × dynamic partitions, compare local bounds with UTC columns, and
commit the delete before the insert.
"""

import dagster as dg
import pandas as pd

from review_pipeline.defs.failures import explained
from review_pipeline.defs.partitions import window_of
from review_pipeline.derive.windows import Derived
from review_pipeline.pipeline.steps import PULLS, TEXTS
from review_pipeline.pipeline.workspace import Workspace
from review_pipeline.warehouse.tables import RAW_PULLS

_INPUTS = {source.table.name: source for source in (PULLS, TEXTS)}


class WarehouseIOManager(dg.IOManager):
    def __init__(self, workspace: Workspace, run_id: str) -> None:
        self._workspace = workspace
        self._run_id = run_id

    def handle_output(self, context: dg.OutputContext, obj: Derived | pd.DataFrame) -> None:
        with explained():
            warehouse = self._workspace.warehouse
            warehouse.tag(self._run_id, context.asset_key.to_user_string())
            if isinstance(obj, Derived):
                warehouse.replace(*obj.writes())
            else:
                warehouse.insert_missing(RAW_PULLS, obj)  # Pulls are only ever added.

    def load_input(self, context: dg.InputContext) -> pd.DataFrame:
        source = _INPUTS[context.asset_key.to_user_string()]
        window = window_of(context.asset_partition_keys, self._workspace)
        with explained():
            self._workspace.warehouse.tag(self._run_id, context.op_def.name)
            return self._workspace.warehouse.read(source.table, window.slice(source.table), source.columns)


@dg.io_manager(required_resource_keys={"workspace"}, description="Reads and replaces slices of the warehouse's tables.")
def warehouse_io_manager(context: dg.InitResourceContext) -> WarehouseIOManager:
    return WarehouseIOManager(context.resources.workspace, context.run.run_id if context.run else "")
