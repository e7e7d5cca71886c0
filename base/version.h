#pragma once

#define ACUITYD_VERSION "2.0.0"
