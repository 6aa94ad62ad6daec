// The pages under key memory.
#pragma once

#include <cstdint>

#include "coffer/key_memory.h"

namespace coffer::key_memory {

// Zeroed pages of the strongest kind to be had, for munmap to free. Null if there are none.
uint8_t* map(size_t size);

Kind weakest_mapped();

}  // namespace coffer::key_memory
