// File headers and runs of blocks. Nothing is kept per file: each call derives its key anew.
#pragma once

#include "keyring.h"

namespace coffer {

using Header = Fixed<COFFER_HEADER_SIZE>;

Header new_header(const Epoch& epoch, uint8_t kind);

void seal_run(const Keyring& keyring, const Header& header, uint64_t first_block, View plain,
              uint8_t* sealed, size_t sealed_size);

void open_run(const Keyring& keyring, const Header& header, uint64_t first_block, View sealed,
              uint8_t* plain, size_t plain_size);

}  // namespace coffer
