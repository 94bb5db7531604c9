#include <QCoreApplication>

#include "tests/support/harness.h"

int main(int count, char** values) {
    const QCoreApplication application(count, values);
    return triage::test::run_test_classes(count, values);
}
