#include "runtime/format/Host.h"
