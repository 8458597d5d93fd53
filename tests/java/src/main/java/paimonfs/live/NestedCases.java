package paimonfs.live;

import paimonfs.Arguments;

public final class NestedCases {
    public static void run(Arguments arguments) throws Exception {}
}
