#pragma once

#define ACUITYD_VERSION "2.2.1"
