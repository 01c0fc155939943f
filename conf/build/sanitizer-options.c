/* Linked into the asan variant, so that it behaves alike whoever starts it. */

const char *__asan_default_options(void);
const char *__ubsan_default_options(void);


const char *
__asan_default_options(void)
{
    /* nginx leaves its start-up allocations for the system to free. */
    return "detect_leaks=0:abort_on_error=1";
}


const char *
__ubsan_default_options(void)
{
    return "print_stacktrace=1:abort_on_error=1";
}
