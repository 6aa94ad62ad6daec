<!-- Slots are sealed to the signing key and ProdID, so neither may ever change. Raise ISVSVN with
     each fix to the enclave's security: older enclaves then cannot open what this one seals. -->
<EnclaveConfiguration>
  <ProdID>1</ProdID>
  <ISVSVN>3</ISVSVN>
  <DisableDebug>1</DisableDebug>
  <!-- Each call holds up to 4 MiB of copied blocks, and verifying a roster holds a few copies. -->
  <TCSNum>4</TCSNum>
  <TCSPolicy>1</TCSPolicy>
  <StackMaxSize>0x40000</StackMaxSize>
  <HeapMaxSize>0x2800000</HeapMaxSize>
</EnclaveConfiguration>
