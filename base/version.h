#pragma once

#define ACUITYD_VERSION "1.0.0"
