acuityd(8) "acuityd"

# NAME

acuityd - patient risk scores from HL7 feeds

# SYNOPSIS

*acuityd* [*--config* _FILE_] [*--check*]

# DESCRIPTION

*acuityd* takes HL7 v2 messages from an integration engine over MLLP, keeps each patient's state,
and sends back NEWS2, GAPS, COVID-19 and readmission scores as ORU^R01 results. A message and its
results are on disk before it is acknowledged.

It runs in the foreground, and logs to standard error. Its log holds no patient data. Under systemd
it reports readiness and feeds the watchdog. It is not a certified medical device.

# USAGE

@GENERATED@

*-h, --help*
	show the options

*--version*
	show the version

# SIGNALS

*SIGHUP*
	Reloads the configuration, with its certificates and models. A bad file is refused, and the old
	one stays in force. *acuity reload* does the same, and reports the outcome.

*SIGTERM*, *SIGINT*
	Finishes the messages in hand, and exits. Undelivered results stay queued on disk.

# EXIT STATUS

*0*
	It was asked to stop, or *--check* found no fault.

*1*
	A failure, such as a port or a store that is in use.

*2*
	Wrong usage.

*78*
	A bad configuration. The service is not restarted.

# FILES

_/etc/acuityd/acuityd.yaml_
	The configuration.

_/var/lib/acuityd/_
	The service's store, which holds patient data. Removing or purging the package keeps it.

# SEE ALSO

*acuity*(1), *acuityd.yaml*(5), and the manual in _/usr/share/doc/acuityd/_
