#include "cli/analysis/publish.h"

#include "base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

bool publish_file(const char *path, struct text contents)
{
    FILE *file = strcmp(path, "-") == 0 ? stdout : fopen(path, "we");
    bool written = file && fwrite(contents.at, 1, contents.length, file) == contents.length;

    if (file == stdout)
        return written; /* main() reports a failure */
    if (file && fclose(file) != 0)
        written = false;
    if (!written)
        log_error("cannot write %s: %s", path, strerror(errno));
    return written;
}

bool publish_private_file(const char *path, struct text contents)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    if (descriptor < 0) {
        log_error("cannot create %s: %s", path, strerror(errno));
        return false;
    }
    close(descriptor);
    if (publish_file(path, contents))
        return true;
    unlink(path);
    return false;
}

static bool publish_form(struct report *report, enum report_form form, const char *path)
{
    struct buffer out = {0};

    report_write(report, form, &out);
    bool written = publish_file(path, buffer_text(&out));

    buffer_free(&out);
    return written;
}

int publish_report(struct report *report, const struct publish_options *options)
{
    bool page_is_output = options->html && strcmp(options->html, "-") == 0;
    bool written =
        page_is_output || publish_form(report, options->json ? REPORT_JSON : REPORT_TEXT, "-");

    if (options->html && !publish_form(report, REPORT_HTML, options->html))
        written = false;
    report_free(report);
    return written ? EXIT_SUCCESS : EXIT_FAILURE;
}
