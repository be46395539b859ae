# Locally selective combination of three LOFs.
lscp:
  target: pyod.models.lscp.LSCP
  name: LSCP
  family: ensemble
  params:
    detector_list:
      - {target: pyod.models.lof.LOF, params: {n_neighbors: 10}}
      - {target: pyod.models.lof.LOF, params: {n_neighbors: 20}}
      - {target: pyod.models.lof.LOF, params: {n_neighbors: 35}}
  effort: 500
  citation: zhao2019lscp
  # Our choice: the default, and a larger region.
  search:
    local_region_size: [30, "min(100, n_rows)"]
