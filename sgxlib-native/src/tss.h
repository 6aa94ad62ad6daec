// The functions of tpm2-tss that Coffer uses, loaded on first use so that it runs without them.
#pragma once

#include <tss2/tss2_esys.h>
#include <tss2/tss2_mu.h>
#include <tss2/tss2_rc.h>
#include <tss2/tss2_tctildr.h>

#include "shared_library.h"

namespace coffer::host {

class Tss {
  Words advice_ = say("advice.installTss");
  SharedLibrary esys_{"libtss2-esys.so.0", advice_};
  SharedLibrary mu_{"libtss2-mu.so.0", advice_};
  SharedLibrary rc_{"libtss2-rc.so.0", advice_};
  SharedLibrary loader_{"libtss2-tctildr.so.0", advice_};

 public:
  COFFER_IMPORT(esys_, Esys_ActivateCredential);
  COFFER_IMPORT(esys_, Esys_Create);
  COFFER_IMPORT(esys_, Esys_CreatePrimary);
  COFFER_IMPORT(esys_, Esys_EvictControl);
  COFFER_IMPORT(esys_, Esys_Finalize);
  COFFER_IMPORT(esys_, Esys_FlushContext);
  COFFER_IMPORT(esys_, Esys_Free);
  COFFER_IMPORT(esys_, Esys_Initialize);
  COFFER_IMPORT(esys_, Esys_Load);
  COFFER_IMPORT(esys_, Esys_NV_DefineSpace);
  COFFER_IMPORT(esys_, Esys_NV_Read);
  COFFER_IMPORT(esys_, Esys_NV_ReadPublic);
  COFFER_IMPORT(esys_, Esys_NV_UndefineSpace);
  COFFER_IMPORT(esys_, Esys_NV_Write);
  COFFER_IMPORT(esys_, Esys_PCR_Read);
  COFFER_IMPORT(esys_, Esys_PolicyAuthValue);
  COFFER_IMPORT(esys_, Esys_PolicyCommandCode);
  COFFER_IMPORT(esys_, Esys_PolicyOR);
  COFFER_IMPORT(esys_, Esys_PolicySecret);
  COFFER_IMPORT(esys_, Esys_Quote);
  COFFER_IMPORT(esys_, Esys_ReadPublic);
  COFFER_IMPORT(esys_, Esys_StartAuthSession);
  COFFER_IMPORT(esys_, Esys_TRSess_SetAttributes);
  COFFER_IMPORT(esys_, Esys_TR_FromTPMPublic);
  COFFER_IMPORT(esys_, Esys_TR_GetName);
  COFFER_IMPORT(esys_, Esys_TR_SetAuth);
  COFFER_IMPORT(esys_, Esys_Unseal);
  COFFER_IMPORT(mu_, Tss2_MU_TPM2B_DIGEST_Marshal);
  COFFER_IMPORT(mu_, Tss2_MU_TPM2B_DIGEST_Unmarshal);
  COFFER_IMPORT(mu_, Tss2_MU_TPM2B_ENCRYPTED_SECRET_Unmarshal);
  COFFER_IMPORT(mu_, Tss2_MU_TPM2B_ID_OBJECT_Unmarshal);
  COFFER_IMPORT(mu_, Tss2_MU_TPM2B_NAME_Marshal);
  COFFER_IMPORT(mu_, Tss2_MU_TPM2B_NAME_Unmarshal);
  COFFER_IMPORT(mu_, Tss2_MU_TPM2B_PRIVATE_Marshal);
  COFFER_IMPORT(mu_, Tss2_MU_TPM2B_PRIVATE_Unmarshal);
  COFFER_IMPORT(mu_, Tss2_MU_TPM2B_PUBLIC_Marshal);
  COFFER_IMPORT(mu_, Tss2_MU_TPM2B_PUBLIC_Unmarshal);
  COFFER_IMPORT(mu_, Tss2_MU_TPMT_SIGNATURE_Marshal);
  COFFER_IMPORT(mu_, Tss2_MU_UINT32_Marshal);
  COFFER_IMPORT(mu_, Tss2_MU_UINT32_Unmarshal);
  COFFER_IMPORT(rc_, Tss2_RC_Decode);
  COFFER_IMPORT(loader_, Tss2_TctiLdr_Finalize);
  COFFER_IMPORT(loader_, Tss2_TctiLdr_Initialize);
};

}  // namespace coffer::host
