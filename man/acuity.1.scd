acuity(1) "acuityd"

# NAME

acuity - score, inspect and validate HL7 feeds, and look after acuityd

# SYNOPSIS

*acuity* _COMMAND_ [_OPTION_]... [_ARGUMENT_]...

# DESCRIPTION

*acuity* runs the scoring engine of *acuityd*(8) on files, shows on a hospital's own data whether
scores and cohorts can be trusted, and works with the daemon's store.

Results go to standard output, and messages to standard error. A file named *-* is standard input.
An HL7 file may hold any number of messages, with any line ends, MLLP framing or batch headers.

The service's store is private, so run the commands that use it as root or as the user acuityd.
Every command takes *-h* or *--help*, and *--version*.

# COMMANDS

@GENERATED@

# EXIT STATUS

*0*
	Success.

*1*
	A failure, or some input could not be read. The rest is still processed.

*2*
	Wrong usage.

*78*
	A bad configuration.

# EXAMPLES

See what a feed holds, and draft a mapping for its local codes:

	acuity inspect feed.hl7

Score it as the daemon would:

	acuity score --config site.yaml feed.hl7

Find out why a patient has a score:

	sudo acuity explain 1001

# SEE ALSO

*acuityd*(8), *acuityd.yaml*(5), and the manual in _/usr/share/doc/acuityd/_
