#include <QApplication>

#include "tests/support/harness.h"

int main(int count, char** values) {
    const QApplication application(count, values);
    return triage::test::run_test_classes(count, values);
}
