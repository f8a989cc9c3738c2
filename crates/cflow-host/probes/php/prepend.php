<?php

// Loaded before every PHP script. If that is PHPUnit, it has it write a report for cflow.

declare(strict_types=1);

namespace CflowProbe;

const RUNNERS = ['phpunit', 'phpunit.phar', 'simple-phpunit'];
const MAX_FILTER_BYTES = 20000;

/** Called by the markers that cflow puts into changed code, in a traced run. */
function reach(int $marker): void
{
    static $reached = [];
    if (!isset($reached[$marker])) {
        $reached[$marker] = true;
        file_put_contents(TRACE, "$marker\t\t\n", FILE_APPEND);
    }
}

/** @param list<string> $arguments */
function valueOf(array $arguments, string $option): ?string
{
    foreach ($arguments as $at => $word) {
        if ($word === $option) {
            return $arguments[$at + 1] ?? null;
        } elseif (strpos($word, "$option=") === 0) {
            return substr($word, strlen("$option="));
        }
    }
    return null;
}

/** A filter for every test outside the classes that cflow can spare; null if it can spare none. */
function filter(string $run): ?string
{
    $classes = [];
    $suites = is_file("$run/skip-suites") ? file("$run/skip-suites", FILE_IGNORE_NEW_LINES) : [];
    foreach ($suites ?: [] as $suite) {
        $classes[] = preg_quote(strtr($suite, '.', '\\'), '/');
    }
    $filter = '/^(?!(?:' . implode('|', $classes) . ')::)/';
    return $classes && strlen($filter) < MAX_FILTER_BYTES ? $filter : null;
}

/** The last events of a run that was to write the report `$xml`. */
function ending(string $xml): string
{
    $report = is_file($xml) ? (string) file_get_contents($xml) : '';
    $error = error_get_last();
    if ($report !== '') {
        return "close\t*\njunit\t.\n$report";
    } elseif ($error && $error['type'] & (E_ERROR | E_PARSE | E_COMPILE_ERROR)) {
        return "close\t*\nsuite\t*\tunloadable\t" . strtok($error['message'], "\n") . "\n";
    }
    // PHPUnit opens the file once it has loaded the tests. If it has, a test ended the process.
    return is_file($xml) ? '' : "close\t*\n";
}

/** @param list<string> $arguments */
function observe(string $run, array $arguments): void
{
    $script = array_shift($arguments);
    $added = [];
    $xml = valueOf($arguments, '--log-junit');
    if ($xml === null) {
        $xml = "$run/junit-" . getmypid() . '.xml';
        array_push($added, '--log-junit', $xml);
    } elseif (is_file($xml)) {
        unlink($xml);
    }
    $filter = filter($run);
    if ($filter !== null && valueOf($arguments, '--filter') === null) {
        array_push($added, '--filter', $filter);
    }
    require_once __DIR__ . '/settings.php';
    $_SERVER['argv'] = array_merge([$script], $added, withoutStops($run, $arguments));
    putenv('CFLOW_OBSERVED=1');

    $events = "$run/reports/phpunit-" . getmypid() . '.tsv';
    file_put_contents($events, "runner\tphpunit\nopen\t*\n");
    $folder = (string) getcwd();
    $process = getmypid();
    register_shutdown_function(function () use ($events, $xml, $folder, $process): void {
        if (getmypid() === $process && chdir($folder)) {
            file_put_contents($events, ending($xml), FILE_APPEND);
        }
    });
}

// Taken now, before a test can clear the environment.
define(__NAMESPACE__ . '\TRACE', (string) getenv('CFLOW_TRACE'));

if (getenv('CFLOW_RUN') && !getenv('CFLOW_OBSERVED') && PHP_SAPI === 'cli') {
    if (in_array(basename($_SERVER['argv'][0] ?? ''), RUNNERS, true)) {
        observe((string) getenv('CFLOW_RUN'), $_SERVER['argv']);
    }
}
