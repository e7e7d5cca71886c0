/* export.c - acuity export: stored data, in the forms that other tools read. */
#include "cli/commands.h"

int command_export(int argc, char **argv)
{
    static const struct command forms[] = {
        {"messages", command_export_messages, "The stored messages, as HL7"},
        {"results", command_export_results, "The stored results, as JSON Lines"},
        {"omop", command_export_omop, "The patients in the store or in HL7 files, as OMOP tables"},
        {"problems", command_export_problems, "Messages that were refused or not applied, and why"},
        {"audit", command_export_audit, "Who ran which command on which patient, and when"},
        {0},
    };

    return command_dispatch("acuity export", forms, argc, argv);
}
