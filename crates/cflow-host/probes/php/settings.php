<?php

// Has PHPUnit go on after a failure, so that an old one hides no later test. No option overrides
// `stopOnFailure` and its like in a project's settings, so PHPUnit is given a copy of those.

declare(strict_types=1);

namespace CflowProbe;

const SETTINGS_NAMES = ['phpunit.xml', 'phpunit.dist.xml', 'phpunit.xml.dist'];
const STOPS = '/*/@*[starts-with(name(), "stopOn") and . != "false"]';
/** What PHPUnit reads as a path from the folder of its settings. */
const PATHS = '//@bootstrap | //@extensionsDirectory | //@printerFile | //@testSuiteLoaderFile
    | //@baseline | //@file | //@outputFile | //@outputDirectory | //log/@target
    | //directory/text() | //file/text() | //testsuite/exclude/text() | //includePath/text()';

/**
 * PHPUnit's `$arguments`, changed so that it runs every test. A copy goes to the folder `$run`.
 *
 * @param list<string> $arguments
 * @return list<string>
 */
function withoutStops(string $run, array $arguments): array
{
    $arguments = array_values(preg_grep('/^--stop-on-/', $arguments, PREG_GREP_INVERT) ?: []);
    if (in_array('--no-configuration', $arguments, true) || !extension_loaded('dom')) {
        return $arguments;
    }
    $place = '.';
    $others = [];
    for ($at = 0; $at < count($arguments); $at++) {
        $word = $arguments[$at];
        if ($word === '-c' || $word === '--configuration') {
            $place = $arguments[++$at] ?? '';
        } elseif (preg_match('/^(?:-c|--configuration=)(.+)/', $word, $joined)) {
            $place = $joined[1];
        } else {
            $others[] = $word;
        }
    }
    $file = settingsAt($place);
    $copy = "$run/phpunit-" . getmypid() . '.xml';
    if ($file === null || !copyWithoutStops($file, $copy)) {
        return $arguments;
    }
    return array_merge(['--configuration', $copy], $others);
}

/** The file of settings at `$place`, which may be its folder. */
function settingsAt(string $place): ?string
{
    if (is_file($place)) {
        return $place;
    }
    foreach (SETTINGS_NAMES as $name) {
        if (is_file("$place/$name")) {
            return "$place/$name";
        }
    }
    return null;
}

/** Writes the settings in `$file` to `$copy`, if they stop a run early. Returns whether it did. */
function copyWithoutStops(string $file, string $copy): bool
{
    $document = new \DOMDocument();
    // PHPUnit itself says what is wrong with settings that do not parse.
    if (!$document->load($file, LIBXML_NOERROR | LIBXML_NOWARNING | LIBXML_NONET)) {
        return false;
    }
    $document->xinclude();
    $search = new \DOMXPath($document);
    $stops = $search->query(STOPS);
    if ($stops->length === 0) {
        return false;
    }
    foreach ($stops as $stop) {
        $stop->value = 'false';
    }
    $folder = dirname((string) realpath($file));
    foreach ($search->query(PATHS) as $node) {
        $path = trim($node->textContent);
        $isAbsolute = preg_match('~^([/\\\\]|\w+:)~', $path) === 1;
        if ($path !== '' && !$isAbsolute) {
            $node->textContent = "$folder/$path";
        }
    }
    return $document->save($copy) !== false;
}
