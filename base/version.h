#pragma once

#define ACUITYD_VERSION "2.1.0"
