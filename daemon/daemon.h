/* daemon.h - makes the parts, joins them, and runs them. An arrow means "uses":
 *
 *     feeds -> intake -> destinations -> alerts -+-> monitor -> failover -> storage
 *                                          jobs -+
 *                              stand_in -> http -+
 *
 * A part is handed those that it uses when it starts. News goes the other way by a callback. */
#pragma once

/* Runs until SIGTERM or SIGINT, and returns the exit status. */
int daemon_run(const char *config_path);
