/* What the SDK's loader and signing tool look up. */
{
  global: enclave_entry; g_global_data; g_global_data_sim; g_peak_heap_used; g_peak_rsrv_mem_committed;
  local: *;
};
