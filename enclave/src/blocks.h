// File headers and runs of blocks.
#pragma once

#include "session.h"

namespace coffer {

Header new_header(const Epoch& epoch, uint8_t kind);

void seal_run(const Session& session, const Header& header, uint64_t first_block, View plain,
              uint8_t* sealed, size_t sealed_size);

void open_run(const Session& session, const Header& header, uint64_t first_block, View sealed,
              uint8_t* plain, size_t plain_size);

}  // namespace coffer
