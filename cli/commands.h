/* commands.h - the subcommands of acuity. Each takes its own name as argv[0], and returns the exit
 * status. */
#pragma once

struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
};

/* Runs the command that argv[1] names, from a table that ends with a zeroed row. `path` is what
 * was typed to get here, such as "acuity validate". */
int command_dispatch(const char *path, const struct command *commands, int argc, char **argv);

/* Live and stored data */
int command_send(int argc, char **argv);
int command_receive(int argc, char **argv);
int command_import(int argc, char **argv);
int command_explain(int argc, char **argv);
int command_ward(int argc, char **argv);
int command_alerts(int argc, char **argv);
int command_resend(int argc, char **argv);
int command_reload(int argc, char **argv);
int command_rescore(int argc, char **argv);
int command_erase(int argc, char **argv);
int command_backup(int argc, char **argv);
int command_restore(int argc, char **argv);
int command_export(int argc, char **argv);
int command_export_messages(int argc, char **argv);
int command_export_results(int argc, char **argv);
int command_export_omop(int argc, char **argv);
int command_export_problems(int argc, char **argv);
int command_export_audit(int argc, char **argv);
int command_status(int argc, char **argv);

/* Feeds */
int command_score(int argc, char **argv);
int command_inspect(int argc, char **argv);

/* Validation */
int command_validate(int argc, char **argv);

/* Models */
int command_train(int argc, char **argv);

/* Cohorts */
int command_phenotype(int argc, char **argv);
